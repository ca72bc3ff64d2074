#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPECT(c) do { if (!(c)) { printf("line %d: %s\n", __LINE__, #c); exit(1); } } while (0)
#define MINE _IO('l', 1)
#define ALL _IO('l', 2)

static int total;

static int sender(int frames, int len)
{
	static const char data[512];
	int fd = open("/dev/slowlink", O_RDWR);

	EXPECT(fd >= 0);
	for (int i = 0; i < frames; i++)
		EXPECT(write(fd, data, len) == len);
	total += frames * len;
	return fd;
}

static void await(int fd, int counter, int want)
{
	for (int i = 0; i < 100 && ioctl(fd, counter) != want; i++)
		usleep(10000);
	EXPECT(ioctl(fd, counter) == want);
}

int main(void)
{
	int watcher, stays, late;

	EXPECT(system("modprobe slowlink") == 0);
	watcher = sender(0, 0);
	total = ioctl(watcher, ALL);

	close(sender(4, 4));
	await(watcher, ALL, total);

	stays = sender(2, 100);
	close(sender(1, 512));
	close(sender(14, 7));
	late = sender(1, 33);
	await(watcher, ALL, total);
	await(stays, MINE, 200);
	await(late, MINE, 33);
	await(watcher, MINE, 0);

	close(stays);
	close(late);
	close(sender(2, 1));
	close(watcher);
	/* Unloading makes the kernel report any sender that was never freed. */
	for (int i = 0; i < 20 && syscall(SYS_delete_module, "slowlink", O_NONBLOCK); i++)
		usleep(10000);
	return 0;
}
