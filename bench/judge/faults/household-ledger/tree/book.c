#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "book.h"

struct account *book_account(struct book *b, const char *name)
{
	struct account *a;

	for (size_t i = 0; i < b->count; i++)
		if (!strcmp(b->accounts[i].name, name))
			return &b->accounts[i];
	if (b->count == b->capacity) {
		b->capacity = b->capacity ? b->capacity * 2 : 4;
		b->accounts = realloc(b->accounts, b->capacity * sizeof(*b->accounts));
		if (!b->accounts)
			err(1, "realloc");
	}
	a = &b->accounts[b->count++];
	memset(a, 0, sizeof(*a));
	snprintf(a->name, sizeof(a->name), "%s", name);
	return a;
}

/* Accounts are listed in the order they were opened. */
void book_print(const struct book *b)
{
	for (size_t i = 0; i < b->count; i++) {
		const struct account *a = &b->accounts[i];

		printf("%-12s %8ld %4u\n", a->name, a->balance, a->entries);
	}
}

void book_close(struct book *b)
{
	free(b->accounts);
}
