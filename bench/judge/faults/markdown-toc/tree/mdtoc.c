#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "slug.h"

static int heading_level(const char *line)
{
	size_t n = strspn(line, "#");

	return n <= 6 && line[n] == ' ' ? (int)n : 0;
}

static void print_entry(int level, const char *title)
{
	char anchor[64];

	slugify(anchor, title);
	printf("%*s- [%s](#%s)\n", 2 * (level - 1), "", title, anchor);
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t size = 0;
	int fenced = 0, level;
	FILE *in;

	if (argc != 2)
		errx(2, "usage: mdtoc FILE");
	if (!(in = fopen(argv[1], "r")))
		err(1, "%s", argv[1]);
	while (getline(&line, &size, in) > 0) {
		line[strcspn(line, "\r\n")] = '\0';
		if (!strncmp(line, "```", 3))
			fenced = !fenced;
		else if (!fenced && (level = heading_level(line)))
			print_entry(level, line + level + 1);
	}
	free(line);
	fclose(in);
	return 0;
}
