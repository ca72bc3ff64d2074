#ifndef BOOK_H
#define BOOK_H

#include <stddef.h>

struct account {
	char name[32];
	long balance;
	unsigned entries;
};

struct book {
	struct account *accounts;
	size_t count, capacity;
};

/* Finds an account, opening it if this is its first use. */
struct account *book_account(struct book *b, const char *name);
void book_print(const struct book *b);
void book_close(struct book *b);

#endif
