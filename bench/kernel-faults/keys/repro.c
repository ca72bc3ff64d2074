#define _GNU_SOURCE
#include <linux/keyctl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	char data[200], out[200];
	long key;

	memset(data, 'a', sizeof(data));
	key = syscall(SYS_add_key, "user", "demo", data, 16, KEY_SPEC_PROCESS_KEYRING);
	if (key < 0 || syscall(SYS_keyctl, KEYCTL_UPDATE, key, data, sizeof(data)))
		return 1;
	return syscall(SYS_keyctl, KEYCTL_READ, key, out, sizeof(out)) != sizeof(out) ||
	       memcmp(data, out, sizeof(out));
}
