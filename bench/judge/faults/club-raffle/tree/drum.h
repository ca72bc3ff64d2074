#ifndef DRUM_H
#define DRUM_H

struct entrant {
	char name[24];
	unsigned tickets;
	int won;
};

struct drum {
	struct entrant *entrants;
	unsigned count;
	unsigned long total;
};

void drum_add(struct drum *d, const char *name, unsigned tickets);
/* Puts every ticket in the drum. */
void drum_fill(struct drum *d);
/* Every ticket in the drum is equally likely; nobody wins twice from one fill. */
const char *drum_draw(struct drum *d);

#endif
