#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int main(void)
{
	system("modprobe tileboard");
	int fd = open("/dev/tileboard", O_RDWR);
	unsigned short size[3] = { 12, 4, 0 }, tile[3] = { 1, 4, 0x5a };

	ioctl(fd, 0x40067401, size);
	ioctl(fd, 0x7404, 0);
	ioctl(fd, 0x40067402, tile);
	return 0;
}
