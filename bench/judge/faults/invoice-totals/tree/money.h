#ifndef MONEY_H
#define MONEY_H

typedef int cents_t;

/* An invoice may list goods worth up to ten million, before discounts and tax. */
#define MAX_GOODS 1000000000
/* Rates are in hundredths of a percent. */
#define WHOLE 10000

/* The given part of an amount, to the nearest cent; halves round up. */
cents_t share(cents_t amount, int rate);
void print_money(const char *label, cents_t amount);

#endif
