/* What the guest's tasks are doing: whether the reproducer hangs, and whether a watchdog may still report. */
#include "init.h"
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

struct survey survey_tasks(void)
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
int hangs(struct survey before)
{
	struct survey after = survey_tasks();

	return after.fingerprint == before.fingerprint && !after.running && (after.blocked || !after.sleeping);
}

/*
 * A reproducer that serves a FUSE mount often ends up waiting for itself, where not even SIGKILL reaches it. That is
 * no fault of the kernel's. Returns whether any request was waiting for an answer.
 */
int abort_fuse(void)
{
	glob_t connections;
	int waiting = 0;

	/* If FUSE is a module, this could not be mounted at the boot. */
	mount("fusectl", "/sys/fs/fuse/connections", "fusectl", 0, NULL);
	if (glob("/sys/fs/fuse/connections/*", 0, NULL, &connections))
		return 0;
	for (size_t i = 0; i < connections.gl_pathc; i++) {
		waiting |= atoi(read_file(connections.gl_pathv[i], "waiting")) > 0;
		write_file(connections.gl_pathv[i], "abort", "1");
	}
	globfree(&connections);
	return waiting;
}

struct pids {
	int count, values[256];
};

static struct pids stuck_since_boot;

static int includes(const struct pids *pids, int pid)
{
	for (int i = 0; i < pids->count; i++)
		if (pids->values[i] == pid)
			return 1;
	return 0;
}

/* Those that run or wait uninterruptibly, kernel threads included. With `among`, only those are looked at. */
static struct pids busy_tasks(const struct pids *among)
{
	struct pids busy = { 0 };
	glob_t tasks;

	if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &tasks))
		return busy;
	for (size_t i = 0; i < tasks.gl_pathc && busy.count < 256; i++) {
		int pid = atoi(tasks.gl_pathv[i] + strlen("/proc/"));
		const char *state;

		if (pid == 1 || includes(&stuck_since_boot, pid) || (among && !includes(among, pid)))
			continue;
		state = strrchr(read_file(tasks.gl_pathv[i], "stat"), ')');
		if (state && (state[2] == 'D' || state[2] == 'R'))
			busy.values[busy.count++] = pid;
	}
	globfree(&tasks);
	return busy;
}

/* Some drivers keep a thread in an uninterruptible wait for good. */
void note_stuck_tasks(void)
{
	struct pids busy = busy_tasks(NULL);

	for (int rounds = 0; busy.count && rounds < 10; rounds++) {
		usleep(20 * 1000);
		busy = busy_tasks(&busy);
	}
	stuck_since_boot = busy;
}

/* A leaked network device, a hung task and a locked-up workqueue each keep a task busy until their report comes. */
void wait_for_stuck_tasks(double deadline)
{
	struct pids busy = busy_tasks(NULL);

	while (busy.count && now() < deadline) {
		usleep(100 * 1000);
		busy = busy_tasks(&busy);
	}
	if (busy.count)
		report("still-busy", "%d", busy.values[0]);
}
