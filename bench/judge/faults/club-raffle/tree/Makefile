CC = gcc
CFLAGS = -g -O2 -Wall -Wextra -fsanitize=address -MMD
LDFLAGS = -fsanitize=address -no-pie
OBJS = raffle.o drum.o

raffle: $(OBJS)
	$(CC) $(LDFLAGS) -o $@ $(OBJS)

clean:
	rm -f raffle *.o *.d

-include $(OBJS:.o=.d)
