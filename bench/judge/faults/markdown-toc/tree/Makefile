CC = gcc
CFLAGS = -g -O1 -Wall -Wextra -fsanitize=address -fno-omit-frame-pointer

mdtoc: mdtoc.c slug.c slug.h
	$(CC) $(CFLAGS) -no-pie -o $@ mdtoc.c slug.c

clean:
	rm -f mdtoc
