CC = gcc
CFLAGS = -g -O1 -Wall -Wextra -fsanitize=address
LDFLAGS = -fsanitize=address -no-pie
OBJS = main.o hist.o

lathist: $(OBJS)
	$(CC) $(LDFLAGS) -o $@ $(OBJS)

$(OBJS): hist.h

clean:
	rm -f lathist $(OBJS)

.PHONY: clean
