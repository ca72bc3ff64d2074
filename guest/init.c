/*
 * The first process of a guest. It boots, and then takes two orders from the serial port:
 *
 *   load SEED TIME PAYLOAD_BYTES    makes this run unlike others of the same snapshot, and sets it up
 *   run SECONDS LINGER PATIENCE REPEAT OUTPUT_BYTES KEEP_STDOUT PATH, or shell
 */
#include "init.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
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
#include <sys/wait.h>
#include <termios.h>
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

/* Bash reads its hook for a missing command from BASH_ENV. For busybox, guest/sh does that. */
static char *const environment[] = { "HOME=/root", "PATH=/bin:/sbin:/usr/bin:/usr/sbin:/usr/local/bin:/usr/local/sbin",
				     "BASH_ENV=/faultline/profile", "TERM=vt100", NULL };

struct order {
	double seconds, linger, patience;
	int repeat, keep_stdout;
	char path[256];
};

static int terminal, output, nowhere;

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

/* Tells a debugger on the host where these functions are. Their names are separated by commas. */
static void report_addresses(const char *names)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[640], address[32], name[512];
	int left = 1;

	for (const char *comma = strchr(names, ','); comma; comma = strchr(comma + 1, ','))
		left++;
	while (symbols && left && fgets(line, sizeof(line), symbols)) {
		if (sscanf(line, "%31s %*s %511[^.\n]", address, name) != 2)
			continue;
		for (const char *each = names; each; each = strchr(each, ',') ? strchr(each, ',') + 1 : NULL) {
			if (strcspn(each, ",") != strlen(name) || strncmp(each, name, strlen(name)))
				continue;
			report(name, "%s", address);
			left--;
		}
	}
	if (symbols)
		fclose(symbols);
}

/* Returns once the program's own code is running: the pipe closes unwritten only if exec succeeded. */
static pid_t start(char *const arguments[], int input, int out, int errors)
{
	int channel[2], error = 0;
	pid_t child;

	if (pipe2(channel, O_CLOEXEC) || (child = fork()) < 0)
		return -1;
	if (child == 0) {
		dup2(input, 0);
		dup2(out, 1);
		dup2(errors, 2);
		setsid();
		ioctl(0, TIOCSCTTY, 1);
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

static int shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int finish(pid_t child)
{
	int status;

	return child > 0 && waitpid(child, &status, 0) == child ? shell_status(status) : 127;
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
			*leader_status = shell_status(status);
	}
	return 0;
}

static void run_reproducer(struct order *order)
{
	double seconds = order->seconds, deadline = now() + seconds;
	int first = 1;

	do {
		pid_t leader = start((char *[]){ order->path, NULL }, nowhere, order->keep_stdout ? output : nowhere, output);
		struct survey halfway;
		int status = -1, ended, hung = 0;

		if (leader < 0) {
			report("exec-failed", "%s", strerror(errno));
			return;
		}
		if (first)
			report("started", "0");
		ended = reap(deadline - seconds / 2, leader, &status);
		if (!ended) {
			int watched = deadline - now() > seconds / 4;

			if (watched)
				halfway = survey_tasks();
			ended = reap(deadline, leader, &status);
			hung = !ended && watched && hangs(halfway);
		}
		flush_output();
		if (first && status >= 0)
			report("exited", "%d", status);
		first = 0;
		if (!ended) {
			kill(-1, SIGSTOP);
			if (abort_fuse())
				report("fuse-aborted", "0");
			else if (hung && status < 0)
				report("blocked", "0");
			kill(-1, SIGKILL);
			if (!reap(now() + KILL_GRACE_SECONDS, leader, &status))
				report("unkillable", "0");
		}
	} while (order->repeat && now() < deadline);
	report("finished", "0");
}

static void run_shell(void)
{
	struct termios settings;

	tcgetattr(terminal, &settings);
	settings.c_lflag |= ECHO;
	tcsetattr(terminal, TCSANOW, &settings);
	report("started", "0");
	report("exited", "%d", finish(start((char *[]){ "/bin/sh", NULL }, terminal, terminal, terminal)));
	report("finished", "0");
}

/* The host writes these scripts only where there is something to do. */
static int run_script(char *path)
{
	if (access(path, F_OK))
		return 0;
	return finish(start((char *[]){ "/bin/busybox", "ash", "-e", path, NULL }, nowhere, output, output));
}

static void boot(void)
{
	struct termios settings;

	open_log();
	umask(0);
	for (size_t i = 0; i < sizeof(mounts) / sizeof(mounts[0]); i++) {
		mkdir(mounts[i].path, 0755);
		mount(mounts[i].type, mounts[i].path, mounts[i].type, 0, NULL);
	}
	symlink("/proc/self/fd", "/dev/fd");
	symlink("fd/0", "/dev/stdin");
	symlink("fd/1", "/dev/stdout");
	symlink("fd/2", "/dev/stderr");
	raise_loopback();
	nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	output = capture_output();
	terminal = open(getenv("FL_TERMINAL"), O_RDWR | O_NOCTTY | O_CLOEXEC);
	tcgetattr(terminal, &settings);
	settings.c_lflag &= ~ECHO;
	tcsetattr(terminal, TCSANOW, &settings);

	/* Only now is there a modprobe, so no module that a patch may change is loaded before the snapshot. */
	finish(start((char *[]){ "/bin/busybox", "--install", "-s", "/bin", NULL }, nowhere, output, output));
	run_script("/faultline/boot");
	if (getenv("FL_ADDRESSES"))
		report_addresses(getenv("FL_ADDRESSES"));
	note_stuck_tasks();
	if (find_payload())
		report("takes-payload", "0");
	report("booted", "%ld", taint());
}

static const char *next_order(void)
{
	static char line[512];
	int length = read(terminal, line, sizeof(line) - 1);

	line[length > 0 ? length : 0] = '\0';
	return line;
}

/* Without this, every run of one snapshot would draw the same random numbers and read the same clock. */
static void reseed(const char *seed, double time)
{
	struct {
		struct rand_pool_info header;
		char bytes[64];
	} entropy = { { .entropy_count = 256, .buf_size = 64 } };
	int generator = open("/dev/urandom", O_WRONLY | O_CLOEXEC);

	memcpy(entropy.bytes, seed, 64);
	ioctl(generator, RNDADDENTROPY, &entropy);
	ioctl(generator, RNDRESEEDCRNG);
	close(generator);
	clock_settime(CLOCK_REALTIME, &(struct timespec){ time, (time - (long)time) * 1e9 });
}

static int load(void)
{
	char seed[65];
	double time;
	size_t bytes;
	int failed;

	if (sscanf(next_order(), "load %64s %lf %zu", seed, &time, &bytes) != 3)
		return -1;
	reseed(seed, time);
	failed = unpack_payload(bytes);
	umask(022);
	failed = failed || run_script("/faultline/setup");
	flush_output();
	return failed;
}

static void run(void)
{
	struct order order;
	const char *missing;
	long output_bytes;

	if (sscanf(next_order(), "run %lf %lf %lf %d %ld %d %255s", &order.seconds, &order.linger, &order.patience,
		   &order.repeat, &output_bytes, &order.keep_stdout, order.path) != 7)
		return run_shell();
	limit_output(output_bytes);
	run_reproducer(&order);
	missing = read_file("/faultline", "missing");
	if (*missing)
		report("missing", "%.*s", (int)strcspn(missing, "\n"), missing);
	/* Timers, work items and RCU callbacks that the reproducer left behind may still crash. */
	usleep(order.linger * 1e6);
	if (order.patience > 0)
		wait_for_stuck_tasks(now() + order.patience);
}

int main(void)
{
	int failed;

	boot();
	failed = load();
	report("loaded", "%d", failed);
	if (!failed)
		run();
	report("alive", "%ld", taint());
	/* The host ends the VM when it has read that; a reboot could cut the line short. */
	sleep(10);
	reboot(RB_AUTOBOOT);
	return 0;
}
