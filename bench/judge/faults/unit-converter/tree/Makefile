CC = gcc
CFLAGS = -g -O2 -Wall -Wextra

unitconv: unitconv.o
	$(CC) -o $@ unitconv.o

unitconv.o: unitconv.c table.h

table.h: units.def
	awk -f mktable.awk units.def > $@.tmp
	mv $@.tmp $@

clean:
	rm -f unitconv unitconv.o table.h
