#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

struct dimmer_req {
	unsigned char lamp, value, points[16];
};

int main(void)
{
	if (system("modprobe dimmer"))
		return 1;
	struct dimmer_req curve = { 0, 4, { 0, 20, 90, 255 } }, copy = { 1, 0, { 0 } }, output = { 1, 150, { 0 } };
	int fd = open("/dev/dimmer", O_RDWR);

	if (fd < 0)
		err(1, "open");
	if (ioctl(fd, _IOW('d', 2, struct dimmer_req), &curve) < 0)
		err(1, "DIMMER_SET_CURVE");
	if (ioctl(fd, _IOW('d', 3, struct dimmer_req), &copy) < 0)
		err(1, "DIMMER_COPY");
	if (ioctl(fd, _IOW('d', 4, struct dimmer_req), &output) < 0)
		err(1, "DIMMER_OUTPUT");
	return 0;
}
