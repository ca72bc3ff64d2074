#include <stdio.h>

#include "money.h"

cents_t share(cents_t amount, int rate)
{
	return (amount * rate + WHOLE / 2) / WHOLE;
}

void print_money(const char *label, cents_t amount)
{
	printf("%-14s %9d.%02d\n", label, amount / 100, amount % 100);
}
