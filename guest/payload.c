/*
 * The files that differ from those with which the guest booted. They come as a cpio archive in the memory of QEMU's
 * ivshmem device, which needs no driver and can be exchanged when a snapshot is restored.
 */
#include "init.h"
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_BYTES 110
#define PADDED(size) (((size) + 3) & ~3ul)

static int memory = -1;

/* Whether the device is there. */
int find_payload(void)
{
	char path[PATH_MAX];
	glob_t devices;

	if (glob("/sys/bus/pci/devices/*", 0, NULL, &devices))
		return 0;
	for (size_t i = 0; i < devices.gl_pathc && memory < 0; i++) {
		const char *device = devices.gl_pathv[i];

		if (strcmp(read_file(device, "device"), "0x1110\n") || strcmp(read_file(device, "vendor"), "0x1af4\n"))
			continue;
		write_file(device, "enable", "1");
		/* Only the write-combining mapping allows unaligned reads on arm64. */
		snprintf(path, sizeof(path), "%s/resource2_wc", device);
		if (access(path, F_OK))
			*strrchr(path, '_') = '\0';
		memory = open(path, O_RDWR | O_CLOEXEC);
	}
	globfree(&devices);
	return memory >= 0;
}

static unsigned long field(const char *header, int index)
{
	char digits[9] = { 0 };
	unsigned long value = 0;

	memcpy(digits, header + 6 + 8 * index, 8);
	sscanf(digits, "%lx", &value);
	return value;
}

/* An entry with no mode is only removed. */
static int create(const char *name, mode_t mode, const char *data, size_t size)
{
	char target[PATH_MAX];
	int file, failed;

	if (S_ISDIR(mode))
		return mkdir(name, mode) && access(name, F_OK);
	remove(name);
	if (S_ISLNK(mode)) {
		snprintf(target, sizeof(target), "%.*s", (int)size, data);
		return symlink(target, name);
	}
	if (!S_ISREG(mode))
		return 0;
	file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
	failed = write(file, data, size) != (ssize_t)size;
	close(file);
	return failed;
}

/* Returns 0 if all of it was unpacked. */
int unpack_payload(size_t bytes)
{
	char *start, *entry;
	int failed = 0;

	if (bytes == 0)
		return 0;
	entry = start = mmap(NULL, bytes, PROT_READ, MAP_SHARED, memory, 0);
	if (start == MAP_FAILED)
		return -1;
	while (!failed && strcmp(entry + HEADER_BYTES, "TRAILER!!!")) {
		const char *data = entry + PADDED(HEADER_BYTES + field(entry, 11));
		size_t size = field(entry, 6);

		failed = memcmp(entry, "070701", 6) || create(entry + HEADER_BYTES, field(entry, 1), data, size);
		entry = (char *)data + PADDED(size);
	}
	munmap(start, bytes);
	return failed;
}
