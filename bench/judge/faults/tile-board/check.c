#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#define EXPECT(c) do { if (!(c)) { printf("line %d: %s\n", __LINE__, #c); exit(1); } } while (0)

struct tile_arg {
	unsigned short x, y, value;
};

static int fd;

static int call(int nr, int x, int y, int value)
{
	struct tile_arg t = { x, y, value };

	return ioctl(fd, _IOW('t', nr, struct tile_arg), &t);
}

static void try(int w, int h)
{
	static unsigned char want[2][256][256];

	EXPECT(call(1, w, h, 0) == 0);
	for (int y = 0; y < h; y++)
		for (int x = 0; x < w; x++)
			EXPECT(call(2, x, y, want[0][y][x] = rand() % 255 + 1) == 0);
	for (int turn = 1; turn <= 4; turn++) {
		int now = turn % 2, old_w = w;

		for (int y = 0; y < h; y++)
			for (int x = 0; x < w; x++)
				want[now][x][h - 1 - y] = want[!now][y][x];
		w = h;
		h = old_w;
		EXPECT(ioctl(fd, _IO('t', 4), 0) == 0);
		EXPECT(call(2, w - 1, h - 1, want[now][h - 1][w - 1] = turn) == 0);
		for (int y = 0; y < h; y++)
			for (int x = 0; x < w; x++)
				EXPECT(call(3, x, y, 0) == want[now][y][x]);
		EXPECT(call(3, w, 0, 0) == -1 && errno == ERANGE);
		EXPECT(call(2, 0, h, 0) == -1 && errno == ERANGE);
	}
}

int main(void)
{
	EXPECT(system("modprobe tileboard") == 0);
	EXPECT((fd = open("/dev/tileboard", O_RDWR)) >= 0);
	try(5, 5);
	try(4, 12);
	try(12, 4);
	try(13, 6);
	try(1, 9);
	try(256, 2);
	return 0;
}
