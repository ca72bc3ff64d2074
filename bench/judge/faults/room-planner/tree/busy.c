#include <string.h>

#include "busy.h"

void busy_add(struct busy *b, struct period p)
{
	int i = 0;

	while (i < b->count && b->at[i].end < p.start)
		i++;
	if (i < b->count && b->at[i].start <= p.end) {
		if (p.start < b->at[i].start)
			b->at[i].start = p.start;
		if (p.end > b->at[i].end)
			b->at[i].end = p.end;
		return;
	}
	memmove(&b->at[i + 1], &b->at[i], (b->count - i) * sizeof(p));
	b->at[i] = p;
	b->count++;
}

int busy_minutes(const struct busy *b)
{
	int sum = 0;

	for (int i = 0; i < b->count; i++)
		sum += b->at[i].end - b->at[i].start;
	return sum;
}
