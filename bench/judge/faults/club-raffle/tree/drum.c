#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "drum.h"

static unsigned long random_below(unsigned long n)
{
	unsigned long r;

	if (getrandom(&r, sizeof(r), 0) != sizeof(r))
		err(1, "getrandom");
	return r % n;
}

void drum_add(struct drum *d, const char *name, unsigned tickets)
{
	struct entrant *e;

	d->entrants = realloc(d->entrants, (d->count + 1) * sizeof(*e));
	if (!d->entrants)
		err(1, "realloc");
	e = &d->entrants[d->count++];
	snprintf(e->name, sizeof(e->name), "%s", name);
	e->tickets = tickets;
}

void drum_fill(struct drum *d)
{
	d->total = 0;
	for (unsigned i = 0; i < d->count; i++) {
		d->entrants[i].won = 0;
		d->total += d->entrants[i].tickets;
	}
}

static struct entrant *holder(struct drum *d, unsigned long ticket)
{
	for (struct entrant *e = d->entrants;; e++) {
		if (e->won)
			continue;
		if (ticket < e->tickets)
			return e;
		ticket -= e->tickets;
	}
}

const char *drum_draw(struct drum *d)
{
	struct entrant *e = holder(d, random_below(d->total));

	e->won = 1;
	return e->name;
}
