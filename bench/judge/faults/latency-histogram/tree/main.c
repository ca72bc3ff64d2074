#include <stdio.h>
#include <stdlib.h>

#include "hist.h"

int main(int argc, char **argv)
{
	long width, value, min = 0, max = 0, count = 0;
	struct hist *h;
	FILE *in;

	if (argc != 3 || (width = atol(argv[1])) <= 0) {
		fprintf(stderr, "usage: lathist WIDTH FILE\n");
		return 2;
	}
	in = fopen(argv[2], "r");
	if (!in) {
		perror(argv[2]);
		return 1;
	}
	while (fscanf(in, "%ld", &value) == 1) {
		if (!count || value < min)
			min = value;
		if (!count || value > max)
			max = value;
		count++;
	}
	h = count ? hist_new(min, max, width) : NULL;
	if (!h) {
		fprintf(stderr, "lathist: %s\n", count ? "out of memory" : "no samples");
		fclose(in);
		return 1;
	}
	rewind(in);
	while (fscanf(in, "%ld", &value) == 1)
		hist_add(h, value);
	fclose(in);
	hist_print(h);
	hist_free(h);
	return 0;
}
