#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sem.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0) {
		perror(path);
		exit(1);
	}
	close(fd);
}

int main(void)
{
	static unsigned short values[300];
	int id = semget(IPC_PRIVATE, 300, 0600), failed;

	put("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	int nth = open("/proc/self/fail-nth", O_WRONLY);

	write(nth, "1", 1);
	failed = semctl(id, 0, SETALL, values) < 0 && errno == ENOMEM;
	return semctl(id, 0, IPC_RMID) || !failed;
}
