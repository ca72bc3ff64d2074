/*
 * Breakpoints belong to a file and an offset in it, not to a process. So nothing has to be copied at a fork or
 * forgotten at an exec: a process's maps say where they lie now.
 */
#include "binaries.h"
#include <elf.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

struct point *points;
int point_count;

/* One task at a time waits, so that the others can pass the same line meanwhile. */
static struct {
	pid_t task;
	double until;
	int is_released;
} held;

void read_points(void)
{
	static const char *const names[] = { "once", "return", "probe", "wait", "fail", "crash" };
	char line[PATH_MAX + 128], kind[16];
	struct point point = { 0 };

	while (fgets(line, sizeof(line), orders) &&
	       sscanf(line, "%15s %lx %ld %d %d %d %m[^\n]", kind, &point.address, &point.size, &point.group,
		      &point.most, &point.value, &point.path) == 7) {
		for (point.kind = ONCE; point.kind < CRASH && strcmp(kind, names[point.kind]); point.kind++)
			;
		points = realloc(points, (point_count + 1) * sizeof(*points));
		points[point_count++] = point;
	}
}

static void write_code(pid_t task, uint64_t address, const unsigned char *code)
{
	FILE *memory = open_proc(task, "mem", "r+e");

	if (!memory)
		return;
	if (pwrite(fileno(memory), code, sizeof(TRAP), address) < 0)
		fprintf(events, "code-unwritable\n");
	fclose(memory);
}

static int is_wanted(const struct breakpoint *breakpoint)
{
	return !breakpoint->point || points[breakpoint->point->group].hits < breakpoint->point->most;
}

void set_breakpoints(pid_t task, int planted)
{
	FILE *maps = open_proc(task, "maps", "re");
	struct mapping mapping;

	while (next_mapping(maps, &mapping)) {
		for (int i = 0; i < mapping.binary->count; i++) {
			const struct breakpoint *breakpoint = &mapping.binary->breakpoints[i];
			uint64_t distance = breakpoint->offset - mapping.offset;

			if (distance < mapping.end - mapping.start && (!planted || is_wanted(breakpoint)))
				write_code(task, mapping.start + distance,
					   planted ? TRAP : mapping.binary->bytes + breakpoint->offset);
		}
	}
}

/* Runs one instruction. Returns 0 if something else happened to the task, which is then left for the main loop. */
static int step(pid_t task)
{
	siginfo_t change = { 0 };

	ptrace(PTRACE_SINGLESTEP, task, 0, 0);
	waitid(P_PID, task, &change, WEXITED | WSTOPPED | WNOWAIT | __WALL);
	if (change.si_code != CLD_TRAPPED || change.si_status != SIGTRAP)
		return 0;
	return waitpid(task, NULL, __WALL) == task;
}

static void report_hit(pid_t task, const struct point *point, const struct user_regs_struct *registers)
{
	fprintf(events, "hit %td %d %d\n", point - points, process_of(task), (int)RESULT(*registers));
}

/* Returns whether the task has to wait before the instruction. */
static int starts_waiting(pid_t task, const struct binary *binary, uint64_t offset,
			  const struct user_regs_struct *registers)
{
	if (held.task == task && held.is_released)
		return held.task = 0;
	for (const struct breakpoint *each = binary->breakpoints; each < binary->breakpoints + binary->count; each++) {
		if (each->offset != offset || each->kind != WAIT || !is_wanted(each) || held.task)
			continue;
		points[each->point->group].hits++;
		report_hit(task, each->point, registers);
		held.task = task;
		held.until = now() + each->point->value / 1000.0;
		held.is_released = 0;
		return 1;
	}
	return 0;
}

int release_waiting(void)
{
	if (!held.task || held.is_released)
		return INT_MAX;
	if (now() < held.until)
		return (held.until - now()) * 1000 + 1;
	/* It meets the breakpoint again, and passes it then. */
	held.is_released = 1;
	if (ptrace(PTRACE_CONT, held.task, 0, 0))
		held.task = 0;
	return INT_MAX;
}

enum passage pass_breakpoint(pid_t task)
{
	struct user_regs_struct registers;
	struct iovec buffer = { &registers, sizeof(registers) };
	const struct point *failing = NULL;
	static pid_t reporting;
	struct mapping mapping;
	uint64_t address, offset;
	int found = 0, leaves = 0, stays = 0, loaded = 0, printed = 0, stepped;

	if (ptrace(PTRACE_GETREGSET, task, NT_PRSTATUS, &buffer) || buffer.iov_len != sizeof(registers))
		return NOT_OURS;
	address = COUNTER(registers) -= TRAP_ADVANCE;
	mapping = mapping_at(task, address);
	offset = address - mapping.start + mapping.offset;
	if (mapping.binary && starts_waiting(task, mapping.binary, offset, &registers)) {
		ptrace(PTRACE_SETREGSET, task, NT_PRSTATUS, &buffer);
		return LEFT_ALONE;
	}
	for (int i = 0; mapping.binary && i < mapping.binary->count; i++) {
		const struct breakpoint *breakpoint = &mapping.binary->breakpoints[i];
		struct point *point = breakpoint->point;

		if (breakpoint->offset != offset)
			continue;
		found = 1;
		loaded |= breakpoint->kind == LOADER;
		printed |= breakpoint->kind == PRINT;
		if (point && point->kind != WAIT && is_wanted(breakpoint)) {
			int is_last = ++points[point->group].hits == point->most;

			if (point->kind != FAIL || is_last)
				report_hit(task, point, &registers);
			if (point->kind == FAIL && is_last)
				failing = point;
			if (point->kind == PROBE)
				offer_stop(task, point, &registers);
		}
		stays |= is_wanted(breakpoint);
		leaves |= !point || (point->kind == RETURNS && is_wanted(breakpoint));
	}
	if (!found)
		return NOT_OURS;
	if (loaded)
		set_breakpoints(task, 1);
	if (printed)
		report_text(task, ARGUMENT(registers));
	/* A sanitizer prints a report in many pieces. */
	if (printed && task != reporting) {
		reporting = task;
		offer_crash(task, &registers);
	}
	if (failing) {
		RESULT(registers) = 0;
		COUNTER(registers) += failing->value;
		leaves = !failing->value;
	}
	/* At a return, a tail call or an empty function, returning by hand steps over the breakpoint. */
	if (leaves)
		RETURN(task, registers);
	ptrace(PTRACE_SETREGSET, task, NT_PRSTATUS, &buffer);
	if (leaves || failing)
		return PASSED;
	write_code(task, address, mapping.binary->bytes + offset);
	if (!stays)
		return PASSED;
	stepped = step(task);
	write_code(task, address, TRAP);
	return stepped ? PASSED : LEFT_ALONE;
}
