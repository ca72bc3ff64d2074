#define _GNU_SOURCE
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void join(gid_t first)
{
	gid_t list[] = { first, first + 1, first + 2 };

	if (setgroups(3, list))
		exit(1);
}

int main(void)
{
	gid_t list[3];
	pid_t holder;

	/* Come back to a list when it is the fourth most recent. */
	for (int i = 0; i < 5; i++)
		join(100 + i % 4 * 10);
	holder = fork();
	if (!holder)
		for (;;)
			pause();
	/* Push it out of the cache, then let its other user go. */
	if (!fork()) {
		for (int i = 0; i < 4; i++)
			join(200 + i * 10);
		return 0;
	}
	wait(NULL);
	sleep(1);
	kill(holder, SIGKILL);
	wait(NULL);
	sleep(1);
	return getgroups(3, list) != 3;
}
