CC = gcc
UBSAN = -fsanitize=undefined -fno-sanitize-recover=all
CFLAGS = -g -O1 -Wall -Wextra $(UBSAN)
LDFLAGS = $(UBSAN)

invoice: invoice.o money.o

clean:
	rm -f invoice *.o
