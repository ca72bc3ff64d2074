#include <stdio.h>
#include <string.h>

struct unit {
	const char *name;
	const char *quantity;
	double size;
};

#include "table.h"

static const struct unit *find_unit(const char *name)
{
	for (size_t i = 0; i < sizeof(units) / sizeof(units[0]); i++)
		if (!strcmp(units[i].name, name))
			return &units[i];
	return NULL;
}

static void convert(double amount, const char *from_name, const char *to_name)
{
	const struct unit *from = find_unit(from_name);
	const struct unit *to = find_unit(to_name);

	if (!from || !to)
		printf("unknown unit %s\n", from ? to_name : from_name);
	else if (strcmp(from->quantity, to->quantity))
		printf("cannot convert %s to %s\n", from->quantity, to->quantity);
	else
		printf("%g %s = %g %s\n", amount, from_name,
		       amount * from->size / to->size, to_name);
}

int main(int argc, char **argv)
{
	char line[128], from[16], to[16];
	double amount;
	FILE *in;

	if (argc != 2 || !(in = fopen(argv[1], "r"))) {
		fprintf(stderr, "usage: unitconv FILE\n");
		return 2;
	}
	while (fgets(line, sizeof(line), in))
		if (sscanf(line, "%lf %15s %15s", &amount, from, to) == 3)
			convert(amount, from, to);
	fclose(in);
	return 0;
}
