#include <stdio.h>
#include <stdlib.h>

#include "hist.h"

struct hist *hist_new(long min, long max, long width)
{
	struct hist *h = calloc(1, sizeof(*h));

	if (!h)
		return NULL;
	h->min = min;
	h->width = width;
	h->nbins = (max - min + width - 1) / width;
	h->bins = calloc(h->nbins, sizeof(*h->bins));
	if (!h->bins) {
		free(h);
		return NULL;
	}
	return h;
}

void hist_add(struct hist *h, long value)
{
	h->bins[(value - h->min) / h->width]++;
	h->total++;
}

void hist_print(const struct hist *h)
{
	unsigned long seen = 0;

	for (size_t i = 0; i < h->nbins; i++) {
		long lo = h->min + (long)i * h->width;

		seen += h->bins[i];
		printf("%ld-%ld ms: %lu (%lu%%)\n", lo, lo + h->width - 1,
		       h->bins[i], seen * 100 / h->total);
	}
	printf("%lu samples\n", h->total);
}

void hist_free(struct hist *h)
{
	free(h->bins);
	free(h);
}
