CC = gcc
SAN = -fsanitize=address -fno-omit-frame-pointer
CFLAGS = -g -O2 -Wall -Wextra $(SAN)
SRCS = flatten.c profile.c

all: flatten

flatten: $(SRCS:.c=.o)
	$(CC) $(SAN) -no-pie -o $@ $^

%.o: %.c
	$(CC) $(CFLAGS) -c $<

clean:
	$(RM) flatten *.o

.PHONY: all clean
