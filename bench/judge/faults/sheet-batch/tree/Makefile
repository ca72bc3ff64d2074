CC = gcc
CFLAGS = -g -O0 -Wall -Wextra -fsanitize=address
LDFLAGS = -fsanitize=address -no-pie

sheetbatch: batch.o sheet.o
	$(CC) $(LDFLAGS) $^ -o $@

batch.o sheet.o: sheet.h

clean:
	-rm -f sheetbatch batch.o sheet.o
