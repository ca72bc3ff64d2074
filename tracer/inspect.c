/* Lets the caller read a task that has stopped. */
#include "binaries.h"
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#define MOST_BYTES 16384

static void print_hex(const void *bytes, ssize_t length)
{
	for (ssize_t i = 0; i < length; i++)
		fprintf(events, "%02x", ((const unsigned char *)bytes)[i]);
	fprintf(events, "\n");
}

static ssize_t read_memory(pid_t task, uint64_t address, char *bytes, size_t length)
{
	FILE *memory = open_proc(task, "mem", "re");
	ssize_t count = memory ? pread(fileno(memory), bytes, length < MOST_BYTES ? length : MOST_BYTES, address) : 0;

	if (memory)
		fclose(memory);
	return count;
}

void report_text(pid_t task, uint64_t address)
{
	char text[MOST_BYTES];
	ssize_t length = read_memory(task, address, text, sizeof(text)), end = 0;

	while (end < length && text[end])
		end++;
	fprintf(events, "print %d ", process_of(task));
	print_hex(text, end);
}

/* In the order in which gdb numbers them. */
static void print_registers(const struct user_regs_struct *r)
{
#if defined(__x86_64__)
	uint64_t ordered[] = { r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
			       r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip };

	print_hex(ordered, sizeof(ordered));
#else
	print_hex(r, sizeof(r->regs) + sizeof(r->sp) + sizeof(r->pc));
#endif
}

/* Answers each "ADDRESS LENGTH" of the caller, until it sends an empty line. */
void offer_stop(pid_t task, const struct point *point, const struct user_regs_struct *registers)
{
	FILE *maps = open_proc(task, "maps", "re");
	char line[64], bytes[MOST_BYTES];
	struct mapping mapping;
	uint64_t address;
	size_t length;

	while (next_mapping(maps, &mapping))
		fprintf(events, "image %lx %s\n", mapping.start - translate(mapping.binary, mapping.offset, 0),
			mapping.binary->path);
	fprintf(events, "stop %td ", point - points);
	print_registers(registers);
	while (!fflush(events) && fgets(line, sizeof(line), orders) && sscanf(line, "%lx %zu", &address, &length) == 2) {
		fprintf(events, "memory ");
		print_hex(bytes, read_memory(task, address, bytes, length));
	}
}

void offer_crash(pid_t task, const struct user_regs_struct *registers)
{
	for (struct point *point = points; point < points + point_count; point++) {
		if (point->kind != CRASH || point->hits >= point->most)
			continue;
		point->hits++;
		fprintf(events, "hit %td %d 0\n", point - points, process_of(task));
		offer_stop(task, point, registers);
	}
}

void report_signal(pid_t task, int signal)
{
	struct user_regs_struct registers = { 0 };
	struct iovec buffer = { &registers, sizeof(registers) };
	struct mapping mapping;
	uint64_t offset;

	ptrace(PTRACE_GETREGSET, task, NT_PRSTATUS, &buffer);
	mapping = mapping_at(task, COUNTER(registers));
	offset = COUNTER(registers) - mapping.start + mapping.offset;
	fprintf(events, "signal %d %d %lx %s\n", process_of(task), signal,
		mapping.binary ? translate(mapping.binary, offset, 0) : 0, mapping.binary ? mapping.binary->path : "");
	offer_crash(task, &registers);
}
