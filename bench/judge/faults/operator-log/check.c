#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(c) do { if (!(c)) { printf("line %d: %s\n", __LINE__, #c); exit(1); } } while (0)
#define MAX 16384

static char want[2 * MAX], got[2 * MAX];

static int slurp(char *to)
{
	int fd = open("/proc/opslog", O_RDONLY), len = 0, n;

	EXPECT(fd >= 0);
	while ((n = read(fd, to + len, 2 * MAX - len)) > 0)
		len += n;
	EXPECT(n == 0);
	close(fd);
	return len;
}

int main(void)
{
	static const int sizes[] = { 43, 213, 1, 1024, 700, 5, 1024, 1023 };
	int fd, len;

	EXPECT(system("modprobe opslog") == 0);
	EXPECT((fd = open("/proc/opslog", O_WRONLY)) >= 0);
	len = slurp(want);
	for (int i = 0; len < MAX; i++) {
		int n = sizes[i % 8];

		for (int j = 0; j < n; j++)
			want[len + j] = 'a' + rand() % 26;
		if (n > MAX - len) {
			EXPECT(write(fd, want + len, n) == -1 && errno == ENOSPC);
			n = MAX - len;
		}
		EXPECT(write(fd, want + len, n) == n);
		len += n;
		EXPECT(slurp(got) == len && !memcmp(got, want, len));
	}
	EXPECT(write(fd, "x", 1) == -1 && errno == ENOSPC);
	EXPECT(slurp(got) == MAX && !memcmp(got, want, MAX));
	return 0;
}
