CC = gcc
CFLAGS = -g -O2 -Wall -Wextra
OBJS = planner.o busy.o

planner: $(OBJS)
	$(CC) -o $@ $(OBJS)

planner.o: planner.c busy.h
busy.o: busy.c busy.h

check: planner
	./planner tests/monday.txt
	./planner tests/tuesday.txt

clean:
	rm -f planner $(OBJS)

.PHONY: check clean
