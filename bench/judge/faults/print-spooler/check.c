#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(c) do { if (!(c)) { printf("line %d: %s\n", __LINE__, #c); exit(1); } } while (0)

static int fd;

static int say(const char *verb, int id)
{
	char line[32];
	int len = sprintf(line, "%s %d\n", verb, id);

	return write(fd, line, len) == len;
}

static int queue_is(const char *want)
{
	char got[512] = "";

	EXPECT(pread(fd, got, sizeof(got) - 1, 0) >= 0);
	for (char *p = got; (p = strchr(p, '\n'));)
		*p = ' ';
	return !strcmp(got, want);
}

int main(void)
{
	EXPECT(system("modprobe spooler") == 0);
	EXPECT((fd = open("/proc/spooler", O_RDWR)) >= 0);
	for (int id = 0; id < 64; id++)
		say("done", id);
	EXPECT(say("add", 1) && say("add", 2) && say("hold", 1) && queue_is("2 "));
	EXPECT(say("resume", 1) && queue_is("2 1 "));

	/* Resuming a queued job may be refused or ignored, but no job loses its place. */
	say("resume", 1);
	EXPECT(queue_is("2 1 "));
	EXPECT(say("add", 63) && say("add", 0));
	say("resume", 1);
	EXPECT(queue_is("2 1 63 0 "));
	say("resume", 2);
	EXPECT(queue_is("2 1 63 0 "));

	EXPECT(say("hold", 63) && say("hold", 2) && queue_is("1 0 "));
	say("hold", 2);
	EXPECT(say("resume", 2) && say("resume", 63) && queue_is("1 0 2 63 "));
	EXPECT(say("hold", 0) && say("done", 0) && !say("resume", 0) && queue_is("1 2 63 "));
	EXPECT(say("done", 2) && say("done", 63) && say("hold", 1) && queue_is(""));
	EXPECT(say("resume", 1));
	say("resume", 1);
	EXPECT(queue_is("1 ") && say("done", 1) && queue_is(""));
	EXPECT(say("add", 0) && say("add", 1) && queue_is("0 1 "));
	return 0;
}
