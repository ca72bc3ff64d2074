#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int main(void)
{
	struct flock whole = { .l_type = F_WRLCK, .l_len = 100 };
	struct flock middle = { .l_type = F_RDLCK, .l_start = 40, .l_len = 10 };
	int fd = open("file", O_RDWR | O_CREAT, 0600);
	int nth = open("/proc/self/fail-nth", O_WRONLY);

	/* By default, only allocations that cannot sleep are counted. */
	if (fcntl(fd, F_SETLK, &whole) || write(nth, "1", 1) != 1)
		return 1;
	return !(fcntl(fd, F_SETLK, &middle) < 0 && errno == ENOLCK);
}
