#ifndef HIST_H
#define HIST_H

#include <stddef.h>

/* Bins of equal width, from the one holding min to the one holding max. */
struct hist {
	long min;
	long width;
	size_t nbins;
	unsigned long total;
	unsigned long *bins;
};

struct hist *hist_new(long min, long max, long width);
void hist_add(struct hist *h, long value);
void hist_print(const struct hist *h);
void hist_free(struct hist *h);

#endif
