#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int main(void)
{
	system("modprobe badges");
	int fd = open("/dev/badges", O_RDWR);

	ioctl(fd, 0x6201, 0);
	for (long badge = 1000; badge < 1051; badge++)
		ioctl(fd, 0x6202, badge);
	return 0;
}
