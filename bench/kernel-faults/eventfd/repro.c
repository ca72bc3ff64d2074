#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define N 32
static int event[N], info[N];
static atomic_int at, reads;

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

static void *reader(void *arg)
{
	char buf[256];

	pin(1);
	for (int i; (i = at) < N; reads++)
		pread(info[i], buf, sizeof(buf), 0);
	return NULL;
}

int main(void)
{
	double end = now() + 15;
	pthread_t thread;
	char path[64];

	pin(0);
	for (int i = 0; i < N; i++) {
		event[i] = eventfd(0, 0);
		sprintf(path, "/proc/self/fdinfo/%d", event[i]);
		if ((info[i] = open(path, O_RDONLY)) < 0)
			return 1;
	}
	while (now() < end) {
		/* Each eventfd gets the only reference to a dead process's pid. */
		for (int i = 0; i < N; i++) {
			if (!vfork())
				_exit(eventfd_write(event[i], 1));
			wait(NULL);
		}
		usleep(100000);
		at = 0;
		pthread_create(&thread, NULL, reader, NULL);
		for (; at < N; at++) {
			for (int seen = reads; reads < seen + 2;)
				;
			for (volatile int spin = reads * 7919u % 20000; spin; spin--)
				;
			eventfd_write(event[at], 1);
		}
		pthread_join(thread, NULL);
	}
	return 0;
}
