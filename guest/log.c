/*
 * All that the guest tells the host goes through the kernel log, as "faultline-TOKEN: STEP VALUE" at the level of a
 * warning: if that reaches the console, so would a crash. The mark keeps a reproducer's output from passing for the
 * kernel's.
 */
#include "init.h"
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The kernel refuses a record of about a kilobyte. */
#define MOST_TEXT 800

static int kernel_log, output[2];
static long output_left = 65536;
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;

void open_log(void)
{
	kernel_log = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);
}

void report(const char *step, const char *format, ...)
{
	char value[MOST_TEXT + 1], line[MOST_TEXT + 128];
	va_list values;

	va_start(values, format);
	vsnprintf(value, sizeof(value), format, values);
	va_end(values);
	snprintf(line, sizeof(line), "<4>faultline-%s: %s %s\n", getenv("FL_TOKEN"), step, value);
	if (write(kernel_log, line, strlen(line)) < 0)
		perror("/dev/kmsg");
}

static int relay_output(void)
{
	char text[MOST_TEXT];
	int length;

	pthread_mutex_lock(&output_lock);
	length = read(output[0], text, sizeof(text));
	for (char *start = text; start < text + length && output_left > 0;) {
		char *newline = memchr(start, '\n', text + length - start), *end = newline ?: text + length;

		report(newline ? "line" : "text", "%.*s", (int)(end - start), start);
		output_left -= end - start + 1;
		if (output_left <= 0)
			report("output-cut", "0");
		start = end + 1;
	}
	pthread_mutex_unlock(&output_lock);
	return length > 0;
}

void flush_output(void)
{
	/* The bound is a full pipe, since a writer may still be there. */
	for (int rounds = 0; rounds <= 65536 / MOST_TEXT && relay_output(); rounds++)
		;
}

void limit_output(long bytes)
{
	output_left = bytes;
}

static void *follow_output(void *unused)
{
	struct pollfd source = { output[0], POLLIN };

	/* What was printed just before a crash is then logged before it. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	for (;;) {
		poll(&source, 1, -1);
		relay_output();
	}
	return NULL;
}

/* A descriptor whose text is logged. */
int capture_output(void)
{
	pthread_t thread;

	if (pipe2(output, O_CLOEXEC))
		return -1;
	fcntl(output[0], F_SETFL, O_NONBLOCK);
	pthread_create(&thread, NULL, follow_output, NULL);
	return output[1];
}

static int open_in(const char *folder, const char *name, int flags)
{
	char path[256];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return open(path, flags | O_CLOEXEC);
}

const char *read_file(const char *folder, const char *name)
{
	static char text[512];
	int file = open_in(folder, name, O_RDONLY), length = read(file, text, sizeof(text) - 1);

	close(file);
	text[length > 0 ? length : 0] = '\0';
	return text;
}

void write_file(const char *folder, const char *name, const char *text)
{
	int file = open_in(folder, name, O_WRONLY);

	dprintf(file, "%s", text);
	close(file);
}

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}
