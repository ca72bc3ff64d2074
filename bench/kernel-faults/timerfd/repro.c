#define _GNU_SOURCE
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

int main(void)
{
	struct itimerspec set = { .it_interval = { 60, 0 }, .it_value = { 0, 1000000 } }, got;
	struct pollfd p = { timerfd_create(CLOCK_MONOTONIC, 0), POLLIN };

	if (timerfd_settime(p.fd, 0, &set, NULL) || poll(&p, 1, -1) != 1 || timerfd_gettime(p.fd, &got))
		return 1;
	close(p.fd);
	/* Keep the timer queue in use until the context has been freed. */
	for (int i = 0; i < 100; i++)
		usleep(100000);
	return 0;
}
