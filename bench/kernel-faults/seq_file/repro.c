#define _GNU_SOURCE
#include <fcntl.h>
#include <grp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_int done;
static int fd;

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static void *rewinder(void *arg)
{
	pin(1);
	while (!done) {
		lseek(fd, 1, SEEK_SET);
		lseek(fd, 0, SEEK_SET);
	}
	return NULL;
}

int main(void)
{
	double end = now() + 10;
	pthread_t thread;
	gid_t list[600];
	char buf[64];

	/* Make the status record longer than a page. */
	for (int i = 0; i < 600; i++)
		list[i] = 1000000 + i;
	if (setgroups(600, list) || (fd = open("/proc/self/status", O_RDONLY)) < 0)
		return 1;
	pthread_create(&thread, NULL, rewinder, NULL);
	pin(0);
	while (now() < end)
		pread(fd, buf, sizeof(buf), 0);
	done = 1;
	return pthread_join(thread, NULL);
}
