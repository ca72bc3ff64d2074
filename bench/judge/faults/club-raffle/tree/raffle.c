#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "drum.h"

static void draw(struct drum *d, unsigned prizes)
{
	if (prizes > d->count)
		prizes = d->count;
	drum_fill(d);
	printf("winners:");
	while (prizes--)
		printf(" %s", drum_draw(d));
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct drum drum = { 0 };
	char line[128], name[24];
	unsigned n;
	FILE *in;

	if (argc != 2 || !(in = fopen(argv[1], "r")))
		errx(2, "usage: raffle FILE");
	while (fgets(line, sizeof(line), in)) {
		if (sscanf(line, "sold %23s %u", name, &n) == 2 && n > 0)
			drum_add(&drum, name, n);
		else if (sscanf(line, "draw %u", &n) == 1)
			draw(&drum, n);
	}
	fclose(in);
	free(drum.entrants);
	return 0;
}
