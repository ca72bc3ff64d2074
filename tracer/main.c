/*
 * tracer GRACE_SECONDS COMMAND...
 * Runs a command under ptrace, with every process that it starts, and exits with the command's status. Descriptor 4
 * brings the instructions to watch, and takes the events. Processes that outlive the command get the grace to end.
 */
#include "tracer.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHANNEL 4
#define OPTIONS (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

FILE *events, *orders;

/*
 * A task can have one tracer, and LeakSanitizer or a debugger in the command may want to be it. So calls of ptrace
 * wait for us on this descriptor, while we let go of the task. So does an exit, which may come before we have it back.
 */
static int listener = -1;
static struct handover {
	pid_t task;
	uint64_t request;
} handovers[256];

static int listen_for_ptrace(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 6, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 6),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PTRACE_TRACEME, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PTRACE_ATTACH, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PTRACE_SEIZE, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PTRACE_DETACH, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { COUNT(filter), filter };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
}

static void allow(uint64_t request)
{
	struct seccomp_notif_resp response = { .id = request, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

static struct handover *handover_of(pid_t task)
{
	for (size_t i = 0; i < COUNT(handovers); i++)
		if (handovers[i].task == task)
			return &handovers[i];
	return NULL;
}

static void answer_ptrace(void)
{
	struct seccomp_notif request = { 0 };
	struct handover *handover = handover_of(0);
	pid_t task;

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request))
		return;
	if (request.data.nr == SYS_exit_group) {
		if (request.data.args[0] & 0xff)
			fprintf(events, "exited %d %d\n", process_of(request.pid), (int)(request.data.args[0] & 0xff));
		return allow(request.id);
	}
	task = request.data.args[0] == PTRACE_TRACEME ? request.pid : request.data.args[1];
	if (request.data.args[0] == PTRACE_DETACH) {
		allow(request.id);
		/* Nothing says when the other tracer has let go. */
		for (int tries = 0; tries < 1000; tries++, usleep(50)) {
			if (!ptrace(PTRACE_SEIZE, task, 0, OPTIONS))
				return set_breakpoints(task, 1);
			if (errno != EPERM)
				return;
		}
	} else if (handover && !ptrace(PTRACE_INTERRUPT, task, 0, 0)) {
		*handover = (struct handover){ task, request.id };
	} else {
		allow(request.id);
	}
}

static int is_crash(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGABRT ||
	       signal == SIGTRAP;
}

/* A traced program such as sudo does not get the privileges that it needs. */
static void report_privileges(pid_t task)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/exe", task);
	if (!stat(path, &status) && status.st_mode & S_ISUID && status.st_uid != geteuid())
		fprintf(events, "set-user-id\n");
}

static void handle_change(pid_t task, int status)
{
	struct handover *handover = handover_of(task);
	int event = status >> 16, signal = event ? 0 : WSTOPSIG(status);

	if (WIFSIGNALED(status)) {
		fprintf(events, "killed %d %d\n", task, WTERMSIG(status));
	} else if (WIFEXITED(status)) {
		if (WEXITSTATUS(status))
			fprintf(events, "exited %d %d\n", task, WEXITSTATUS(status));
	} else {
		/* A task that job control has stopped must stay so. */
		int is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
		enum passage passage = signal == SIGTRAP ? pass_breakpoint(task) : NOT_OURS;

		if (event == PTRACE_EVENT_EXEC) {
			report_privileges(task);
			set_breakpoints(task, 1);
		}
		if (passage == LEFT_ALONE)
			return;
		if (passage == PASSED)
			signal = 0;
		if (is_crash(signal))
			report_signal(task, signal);
		if (handover)
			set_breakpoints(task, 0);
		ptrace(handover ? PTRACE_DETACH : is_suspended ? PTRACE_LISTEN : PTRACE_CONT, task, 0, signal);
	}
	if (handover) {
		allow(handover->request);
		handover->task = 0;
	}
}

static pid_t start(char **command)
{
	int ready[2], go[2];
	pid_t child;

	if (pipe2(ready, O_CLOEXEC) || pipe2(go, O_CLOEXEC))
		return -1;
	/* Until the exec we share our descriptors, which is how the child's listener gets here. */
	child = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
	if (child == 0) {
		listener = listen_for_ptrace();
		if (write(ready[1], &listener, sizeof(listener)) > 0 && read(go[0], &listener, 1) > 0)
			execvp(command[0], command);
		perror(command[0]);
		_exit(127);
	}
	if (child < 0 || read(ready[0], &listener, sizeof(listener)) < 0)
		return -1;
	if (ptrace(PTRACE_SEIZE, child, 0, OPTIONS))
		fprintf(events, "untraced %s\n", strerror(errno));
	return write(go[1], "", 1) < 0 ? -1 : child;
}

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
	struct pollfd sources[3];
	double deadline = 0;
	sigset_t children;
	int result = 0;
	pid_t leader;

	fcntl(CHANNEL, F_SETFD, FD_CLOEXEC);
	fcntl(CHANNEL, F_SETFL, 0);
	orders = fdopen(CHANNEL, "r");
	read_points();
	events = fdopen(CHANNEL, "w");
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sources[0] = (struct pollfd){ watch_files(), POLLIN };
	leader = start(arguments + 2);
	if (leader < 0) {
		perror("tracer");
		return 126;
	}
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	sources[1] = (struct pollfd){ signalfd(-1, &children, SFD_NONBLOCK), POLLIN };
	sources[2] = (struct pollfd){ listener, POLLIN };

	for (;;) {
		struct signalfd_siginfo ignored;
		int status, patience = release_waiting();
		pid_t task = waitpid(-1, &status, WNOHANG | __WALL);

		if (task < 0)
			break;
		if (task == leader && !WIFSTOPPED(status)) {
			result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
			deadline = now() + atof(arguments[1]);
			fprintf(events, "ended %d\n", result);
		}
		if (deadline && now() > deadline) {
			fprintf(events, "left-running\n");
			break;
		}
		if (task > 0) {
			handle_change(task, status);
			continue;
		}
		fflush(events);
		poll(sources, COUNT(sources), patience < 100 ? patience : 100);
		report_files(sources[0].fd);
		while (read(sources[1].fd, &ignored, sizeof(ignored)) > 0)
			;
		if (sources[2].revents & POLLIN)
			answer_ptrace();
	}
	report_files(sources[0].fd);
	fflush(events);
	return result;
}
