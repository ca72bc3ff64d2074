#include <assert.h>
#include <err.h>
#include <stdio.h>

#include "busy.h"

static void print_gap(int from, int to)
{
	if (from < to)
		printf("free %02d:%02d-%02d:%02d\n", from / 60, from % 60, to / 60, to % 60);
}

static void print_free(const struct busy *b)
{
	int from = 0;

	for (int i = 0; i < b->count; i++) {
		assert(i == 0 || b->at[i].start > from);
		print_gap(from, b->at[i].start);
		from = b->at[i].end;
	}
	print_gap(from, DAY);
}

int main(int argc, char **argv)
{
	static struct busy room;
	int h1, m1, h2, m2, lineno = 0;
	char line[256];
	FILE *in;

	if (argc != 2 || !(in = fopen(argv[1], "r")))
		errx(2, "usage: planner FILE");
	while (fgets(line, sizeof(line), in)) {
		struct period p;

		lineno++;
		if (sscanf(line, "%2d:%2d-%2d:%2d", &h1, &m1, &h2, &m2) != 4)
			errx(1, "line %d: expected HH:MM-HH:MM", lineno);
		p.start = h1 * 60 + m1;
		p.end = h2 * 60 + m2;
		if (p.start < 0 || p.start >= p.end || p.end > DAY)
			errx(1, "line %d: not a period of one day", lineno);
		busy_add(&room, p);
	}
	fclose(in);
	print_free(&room);
	printf("in use for %d minutes in %d blocks\n", busy_minutes(&room), room.count);
	return 0;
}
