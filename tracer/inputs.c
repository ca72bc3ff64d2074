/* Tells which files below the current folder are opened and read. */
#include "tracer.h"
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

static int inotify;
static char **folders; /* by watch descriptor, which counts up from 1 */

static int add_folder(const char *path, const struct stat *status, int type, struct FTW *position)
{
	int watch;

	if (type != FTW_D)
		return 0;
	watch = inotify_add_watch(inotify, path, IN_OPEN | IN_ACCESS);
	if (watch < 0)
		return -1;
	folders = realloc(folders, (watch + 1) * sizeof(*folders));
	folders[watch] = strdup(path);
	return 0;
}

int watch_files(void)
{
	inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (inotify < 0 || nftw(".", add_folder, 32, FTW_PHYS))
		fprintf(events, "files-unwatched\n");
	return inotify;
}

void report_files(int watcher)
{
	static char buffer[65536] __attribute__((aligned(8)));
	ssize_t length;

	while ((length = read(watcher, buffer, sizeof(buffer))) > 0) {
		for (char *next = buffer; next < buffer + length;) {
			struct inotify_event *event = (void *)next;

			next += sizeof(*event) + event->len;
			if (event->len && !(event->mask & IN_ISDIR) && !strchr(event->name, '\n'))
				fprintf(events, "%s %s/%s\n", event->mask & IN_ACCESS ? "read" : "opened",
					folders[event->wd], event->name);
		}
	}
}
