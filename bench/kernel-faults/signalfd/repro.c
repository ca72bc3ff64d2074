#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#define N 200
static int fds[N];
static atomic_int closing;
static double when;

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

static void *closer(void *arg)
{
	pin(1);
	while (now() < when)
		;
	for (int i = 0; i < N; i++)
		close(fds[i]);
	closing = 0;
	return NULL;
}

int main(void)
{
	struct signalfd_siginfo info[2];
	double end = now() + 15;
	pthread_t thread;
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	for (int round = 0; now() < end; round++) {
		pin(0);
		for (int i = 0; i < N; i++)
			if ((fds[i] = signalfd(-1, &mask, SFD_NONBLOCK)) < 0)
				return 1;
		/* Start the idle timers here, and close on the other CPU as they run. */
		when = now() + 0.094 + round % 16 * 0.001;
		for (int i = 0; i < N; i++)
			read(fds[i], info, sizeof(info));
		closing = 1;
		pthread_create(&thread, NULL, closer, NULL);
		while (closing)
			;
		pthread_join(thread, NULL);
	}
	return 0;
}
