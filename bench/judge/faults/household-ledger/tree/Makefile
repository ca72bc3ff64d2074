CC = gcc
CFLAGS = -g -O0 -Wall -Wextra -fsanitize=address
LDFLAGS = -fsanitize=address -no-pie

ledger: ledger.o book.o
	$(CC) $(LDFLAGS) -o $@ $^

clean:
	rm -f ledger *.o
