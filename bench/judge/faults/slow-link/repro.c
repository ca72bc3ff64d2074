#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
	if (system("modprobe slowlink"))
		return 1;
	int fd = open("/dev/slowlink", O_WRONLY);

	if (fd < 0) {
		perror("open");
		return 1;
	}
	for (int i = 0; i < 4; i++) {
		if (write(fd, "ping", 4) < 0) {
			perror("write");
			return 1;
		}
	}
	close(fd);
	usleep(300000);
	return 0;
}
