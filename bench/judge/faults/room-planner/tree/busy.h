#ifndef BUSY_H
#define BUSY_H

#define DAY (24 * 60)

/* Minutes since midnight; end is exclusive. */
struct period {
	int start, end;
};

/* When a room is in use: periods in order, with a gap between each two. */
struct busy {
	struct period at[DAY];
	int count;
};

void busy_add(struct busy *b, struct period p);
int busy_minutes(const struct busy *b);

#endif
