#include <err.h>
#include <stdio.h>

#include "money.h"

struct item {
	char name[32];
	int quantity, price, discount, tax;
};

static int parse_item(const char *line, struct item *it)
{
	if (sscanf(line, "%31s %9d %9d %5d %5d", it->name, &it->quantity, &it->price,
		   &it->discount, &it->tax) != 5)
		return 0;
	return it->quantity > 0 && it->price >= 0 &&
	       it->discount >= 0 && it->discount <= WHOLE &&
	       it->tax >= 0 && it->tax <= WHOLE;
}

int main(int argc, char **argv)
{
	cents_t goods = 0, net = 0, tax = 0;
	char line[256];
	int lineno = 0;
	FILE *in;

	if (argc != 2 || !(in = fopen(argv[1], "r")))
		errx(2, "usage: invoice FILE");
	while (fgets(line, sizeof(line), in)) {
		struct item it;
		cents_t amount;

		lineno++;
		if (line[0] == '#')
			continue;
		if (!parse_item(line, &it))
			errx(1, "line %d: bad item", lineno);
		if (it.price > (MAX_GOODS - goods) / it.quantity)
			errx(1, "line %d: invoice too large", lineno);
		amount = it.quantity * it.price;
		goods += amount;
		amount -= share(amount, it.discount);
		print_money(it.name, amount);
		net += amount;
		tax += share(amount, it.tax);
	}
	fclose(in);
	print_money("net", net);
	print_money("tax", tax);
	print_money("due", net + tax);
	return 0;
}
