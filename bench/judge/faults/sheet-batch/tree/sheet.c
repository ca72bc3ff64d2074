#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sheet.h"

#define MAX_CELLS 1024

enum state { FRESH, KNOWN, FAILED };

struct cell {
	char name[16];
	char formula[112];
	enum state state;
	long value;
};

static struct cell cells[MAX_CELLS];
static int ncells;

static struct cell *lookup(const char *name, size_t len)
{
	for (int i = 0; i < ncells; i++)
		if (!strncmp(cells[i].name, name, len) && !cells[i].name[len])
			return &cells[i];
	return NULL;
}

static int evaluate(struct cell *c)
{
	const char *p = c->formula;
	long sum = 0;

	if (c->state != FRESH)
		return c->state == KNOWN;
	while (*(p += strspn(p, " +"))) {
		size_t len = strcspn(p, " +");
		char *end;
		long term = strtol(p, &end, 10);

		if (end != p + len) {
			struct cell *ref = lookup(p, len);

			if (!ref || !evaluate(ref)) {
				c->state = FAILED;
				return 0;
			}
			term = ref->value;
		}
		sum += term;
		p += len;
	}
	c->value = sum;
	c->state = KNOWN;
	return 1;
}

int sheet_run(const char *path)
{
	FILE *in = fopen(path, "r");
	char line[160];

	if (!in) {
		perror(path);
		return 1;
	}
	while (ncells < MAX_CELLS && fgets(line, sizeof(line), in))
		if (sscanf(line, "%15s = %111[^\n]", cells[ncells].name, cells[ncells].formula) == 2)
			ncells++;
	fclose(in);
	for (int i = 0; i < ncells; i++) {
		if (evaluate(&cells[i]))
			printf("%s %ld\n", cells[i].name, cells[i].value);
		else
			printf("%s #ERR\n", cells[i].name);
	}
	return 0;
}
