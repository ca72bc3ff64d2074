#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#define EXPECT(c) do { if (!(c)) { printf("line %d: %s\n", __LINE__, #c); exit(1); } } while (0)
#define NEW_SHIFT _IO('b', 1)
#define SWIPE _IO('b', 2)
#define COUNT _IO('b', 3)

int main(void)
{
	int fd;

	EXPECT(system("modprobe badges") == 0);
	EXPECT((fd = open("/dev/badges", O_RDWR)) >= 0);
	for (long shift = 0; shift < 60; shift++) {
		long first = shift % 4 ? 1000 : 0, step = shift < 20 ? 1 : shift * 64;

		EXPECT(ioctl(fd, NEW_SHIFT, 0) == 0);
		for (long i = 0; i < 56; i++)
			EXPECT(ioctl(fd, SWIPE, first + i * step) == 1);
		EXPECT(ioctl(fd, SWIPE, first + 56 * step) == -1 && errno == ENOSPC);
		EXPECT(ioctl(fd, COUNT, first + 57 * step) == 0);
		for (long i = 0; i < 56; i += 5)
			EXPECT(ioctl(fd, SWIPE, first + i * step) == 2);
		for (long i = 0; i < 56; i++)
			EXPECT(ioctl(fd, COUNT, first + i * step) == (i % 5 ? 1 : 2));
	}
	return 0;
}
