#include <err.h>
#include <stdio.h>

#include "book.h"

static void post(struct book *b, const char *payer, const char *payee, long amount)
{
	struct account *from = book_account(b, payer);
	struct account *to = book_account(b, payee);

	from->balance -= amount;
	from->entries++;
	to->balance += amount;
	to->entries++;
}

int main(int argc, char **argv)
{
	struct book book = { 0 };
	char line[256], payer[32], payee[32];
	int lineno = 0, status = 0;
	long amount;
	FILE *in;

	if (argc != 2)
		errx(2, "usage: ledger FILE");
	if (!(in = fopen(argv[1], "r")))
		err(1, "%s", argv[1]);
	while (fgets(line, sizeof(line), in)) {
		lineno++;
		if (line[0] == '#' || line[0] == '\n')
			continue;
		if (sscanf(line, "%31s %31s %ld", payer, payee, &amount) != 3) {
			warnx("line %d: expected FROM TO AMOUNT", lineno);
			status = 1;
			continue;
		}
		post(&book, payer, payee, amount);
	}
	fclose(in);
	book_print(&book);
	book_close(&book);
	return status;
}
