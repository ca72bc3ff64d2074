#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPECT(c) do { if (!(c)) { printf("line %d: %s\n", __LINE__, #c); exit(1); } } while (0)

enum { LIMIT = 1, CURVE, COPY, OUTPUT };

struct dimmer_req {
	unsigned char lamp, value, points[16];
};

static struct {
	int limit;
	struct dimmer_req curve;
} want[8];
static int fd;

static void change(int nr, int lamp, int value)
{
	struct dimmer_req req = { lamp, value, { 0 } };

	for (int i = 0; i < 16; i++)
		req.points[i] = rand();
	EXPECT(ioctl(fd, _IOW('d', nr, struct dimmer_req), &req) == 0);
	if (nr == LIMIT)
		want[lamp].limit = value;
	else if (nr == CURVE)
		want[lamp].curve = req;
	else
		want[lamp] = want[value];
}

static void compare(void)
{
	for (int lamp = 0; lamp < 8; lamp++) {
		for (int fader = 0; fader < 256; fader += 51) {
			struct dimmer_req req = { lamp, fader, { 0 } }, *c = &want[lamp].curve;
			int level = c->value ? c->points[fader * c->value / 256] : fader;

			if (level > want[lamp].limit)
				level = want[lamp].limit;
			EXPECT(ioctl(fd, _IOW('d', OUTPUT, struct dimmer_req), &req) == level);
		}
	}
}

int main(void)
{
	static const int steps[][3] = {
		{ CURVE, 0, 4 }, { COPY, 1, 0 }, { CURVE, 0, 16 }, { CURVE, 2, 2 }, { LIMIT, 0, 200 },
		{ COPY, 2, 0 }, { COPY, 2, 2 }, { COPY, 7, 2 }, { CURVE, 2, 0 }, { COPY, 1, 5 },
		{ CURVE, 3, 1 }, { COPY, 0, 3 }, { COPY, 4, 7 }, { CURVE, 4, 9 }, { COPY, 6, 4 },
	};

	EXPECT(system("modprobe dimmer") == 0);
	EXPECT((fd = open("/dev/dimmer", O_RDWR)) >= 0);
	for (int lamp = 0; lamp < 8; lamp++) {
		change(LIMIT, lamp, 255);
		change(CURVE, lamp, 0);
	}
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		change(steps[i][0], steps[i][1], steps[i][2]);
		compare();
	}
	close(fd);
	/* Unloading makes the kernel report a curve that two lamps both free. */
	syscall(SYS_delete_module, "dimmer", O_NONBLOCK);
	return 0;
}
