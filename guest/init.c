/*
 * The first process of a validation VM. It runs /repro and reports each step as "faultline-TOKEN: STEP".
 * Reports go through the kernel log at the level of a warning: if they reach the console, so would a crash.
 * Settings come from the kernel's command line, as environment variables.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KILL_GRACE_SECONDS 20

/* What syzkaller's reproducers expect. A kernel without one of these file systems just refuses it. */
static const struct {
	const char *type, *path;
} mounts[] = {
	{ "devtmpfs", "/dev" },
	{ "proc", "/proc" },
	{ "sysfs", "/sys" },
	{ "tmpfs", "/tmp" },
	{ "tmpfs", "/dev/shm" },
	{ "devpts", "/dev/pts" },
	{ "mqueue", "/dev/mqueue" },
	{ "debugfs", "/sys/kernel/debug" },
	{ "tracefs", "/sys/kernel/tracing" },
	{ "securityfs", "/sys/kernel/security" },
	{ "configfs", "/sys/kernel/config" },
	{ "binfmt_misc", "/proc/sys/fs/binfmt_misc" },
	{ "fusectl", "/sys/fs/fuse/connections" },
	{ "bpf", "/sys/fs/bpf" },
};

static int kernel_log;

static void report(const char *step, long value)
{
	char line[128];
	int length = snprintf(line, sizeof(line), "<4>faultline-%s: %s %ld\n", getenv("FL_TOKEN"), step, value);

	if (write(kernel_log, line, length) < 0)
		perror("/dev/kmsg");
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double setting(const char *name)
{
	return getenv(name) ? atof(getenv(name)) : 0;
}

static const char *read_file(const char *folder, const char *name)
{
	static char text[512];
	char path[256];
	int file, length;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	file = open(path, O_RDONLY);
	length = read(file, text, sizeof(text) - 1);
	close(file);
	text[length > 0 ? length : 0] = '\0';
	return text;
}

static long taint(void)
{
	return atol(read_file("/proc/sys/kernel", "tainted"));
}

/* Reproducers expect 127.0.0.1 to work, as under any distribution. A kernel without networking refuses the socket. */
static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int control = socket(AF_INET, SOCK_DGRAM, 0);

	ioctl(control, SIOCSIFFLAGS, &request);
	close(control);
}

/* Returns once the reproducer's own code is running: the pipe closes unwritten only if exec succeeded. */
static pid_t start_reproducer(void)
{
	static char *const arguments[] = { "/repro", NULL };
	static char *const environment[] = { "HOME=/root", "PATH=/bin:/sbin", NULL };
	int channel[2], error = 0;
	pid_t child;

	if (pipe2(channel, O_CLOEXEC) || (child = fork()) < 0)
		return -1;
	if (child == 0) {
		/* A looping reproducer prints a line for each round, which would swamp the serial port. */
		int null = open("/dev/null", O_RDWR | O_CLOEXEC);

		dup2(null, 0);
		dup2(null, 1);
		setsid();
		if (chdir("/root") == 0)
			execve(arguments[0], arguments, environment);
		error = errno;
		_exit(write(channel[1], &error, sizeof(error)));
	}
	close(channel[1]);
	if (read(channel[0], &error, sizeof(error)) != 0)
		child = -1;
	close(channel[0]);
	errno = error;
	return child;
}

/* Whether every process has ended by the deadline. The status of `leader` is stored when it ends. */
static int reap(double deadline, pid_t leader, int *leader_status)
{
	while (now() < deadline) {
		int status;
		pid_t ended = waitpid(-1, &status, WNOHANG | __WALL);

		if (ended < 0)
			return 1;
		if (ended == 0)
			usleep(20 * 1000);
		else if (ended == leader)
			*leader_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return 0;
}

struct survey {
	unsigned long fingerprint; /* changes when any task starts, ends, runs or wakes */
	int running, sleeping, blocked;
};

static struct survey survey_tasks(void)
{
	struct survey survey = { 0 };
	glob_t tasks;

	if (glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &tasks))
		return survey;
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		const char *task = tasks.gl_pathv[i], *text;
		char line[256];
		FILE *status;
		long call;

		/* Kernel threads have no command line. */
		if (!strncmp(task, "/proc/1/", 8) || !*read_file(task, "cmdline"))
			continue;
		snprintf(line, sizeof(line), "%s/status", task);
		status = fopen(line, "r");
		while (status && fgets(line, sizeof(line), status))
			if (!strncmp(line, "Pid:", 4) || strstr(line, "ctxt_switches"))
				survey.fingerprint = survey.fingerprint * 31 + atol(strchr(line, ':') + 1);
		if (status)
			fclose(status);

		text = read_file(task, "syscall");
		call = atol(text);
		if (!strncmp(text, "running", 7))
			survey.running++;
		else if (call == SYS_nanosleep || call == SYS_clock_nanosleep)
			survey.sleeping++;
		else if (call != SYS_wait4 && call != SYS_waitid && call != SYS_futex)
			survey.blocked++;
	}
	globfree(&tasks);
	return survey;
}

/* Looping or sleeping until the time is up is a clean run. Waiting for something that never comes is a hang. */
static int hangs(struct survey before)
{
	struct survey after = survey_tasks();

	return after.fingerprint == before.fingerprint && !after.running && (after.blocked || !after.sleeping);
}

static void run_reproducer(void)
{
	double seconds = setting("FL_SECONDS"), deadline = now() + seconds;
	int first = 1;

	do {
		pid_t leader = start_reproducer();
		struct survey halfway;
		int status = -1, ended;

		if (leader < 0) {
			report("exec-failed", errno);
			return;
		}
		if (first)
			report("started", 0);
		ended = reap(deadline - seconds / 2, leader, &status);
		if (!ended) {
			int watched = deadline - now() > seconds / 4;

			if (watched)
				halfway = survey_tasks();
			ended = reap(deadline, leader, &status);
			if (!ended && watched && hangs(halfway))
				report("blocked", 0);
		}
		if (first && status >= 0)
			report("exited", status);
		first = 0;
		if (!ended) {
			kill(-1, SIGKILL);
			if (!reap(now() + KILL_GRACE_SECONDS, leader, &status))
				report("unkillable", 0);
		}
	} while (setting("FL_REPEAT") && now() < deadline);
	report("finished", 0);
}

int main(void)
{
	kernel_log = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);
	for (size_t i = 0; i < sizeof(mounts) / sizeof(mounts[0]); i++) {
		mkdir(mounts[i].path, 0755);
		mount(mounts[i].type, mounts[i].path, mounts[i].type, 0, NULL);
	}
	raise_loopback();
	report("booted", taint());
	run_reproducer();
	/* Timers, work items and RCU callbacks that the reproducer left behind may still crash. */
	usleep(setting("FL_LINGER") * 1e6);
	report("alive", taint());
	/* The host ends the VM when it has read that; a reboot could cut the line short. */
	sleep(10);
	reboot(RB_AUTOBOOT);
	return 0;
}
