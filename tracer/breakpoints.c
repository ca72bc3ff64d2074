/*
 * Breakpoints belong to a file and an offset in it, not to a process. So nothing has to be copied at a fork or
 * forgotten at an exec: a process's maps say where they lie now.
 */
#include "tracer.h"
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#if defined(__x86_64__)
static const unsigned char TRAP[] = { 0xcc };
#define TRAP_ADVANCE 1
#define COUNTER(registers) (registers).rip
#define ARGUMENT(registers) (registers).rdi
#define RESULT(registers) (registers).rax
#define RETURN(task, registers) \
	((registers).rip = ptrace(PTRACE_PEEKDATA, task, (registers).rsp, 0), (registers).rsp += 8)
#elif defined(__aarch64__)
static const unsigned char TRAP[] = { 0x00, 0x00, 0x20, 0xd4 };
#define TRAP_ADVANCE 0
#define COUNTER(registers) (registers).pc
#define ARGUMENT(registers) (registers).regs[0]
#define RESULT(registers) (registers).regs[0]
#define RETURN(task, registers) ((registers).pc = (registers).regs[30])
#else
#error "Only x86-64 and arm64 are supported."
#endif

/* Watching a function that is called in a tight loop must not make the run time out. */
#define MOST_RETURNS 2000

enum kind { ONCE, RETURNS, LOADER, PRINT, SKIP };

/* Empty functions that exist to be hooked. Each is left at once, so a program's own version cannot hide a report. */
static const struct {
	const char *name;
	enum kind kind;
} hooks[] = {
	{ "_dl_debug_state", LOADER },
	{ "__sanitizer_on_print", PRINT },
	{ "__asan_on_error", SKIP },
	{ "__ubsan_on_report", SKIP },
};

/* An instruction that the caller asked about. The size tells a binary that the run has built differently. */
static struct point {
	char *path;
	long size;
	uint64_t address;
	enum kind kind;
	int hits;
} *points;
static int point_count;

struct breakpoint {
	uint64_t offset;
	enum kind kind;
	struct point *point;
};

static struct binary {
	char *path;
	struct stat status;
	const unsigned char *bytes;
	struct breakpoint *breakpoints;
	int count;
	struct binary *next;
} *binaries;

struct mapping {
	uint64_t start, end, offset;
	struct binary *binary;
};

void read_points(FILE *source)
{
	char line[PATH_MAX + 64], kind[16], *path;
	struct point point = { 0 };

	while (fgets(line, sizeof(line), source) &&
	       sscanf(line, "%15s %lx %ld %m[^\n]", kind, &point.address, &point.size, &path) == 4) {
		point.path = path;
		point.kind = strcmp(kind, "return") ? ONCE : RETURNS;
		points = realloc(points, (point_count + 1) * sizeof(*points));
		points[point_count++] = point;
	}
}

static int holds(const struct binary *binary, uint64_t offset, uint64_t length)
{
	return offset <= (uint64_t)binary->status.st_size && length <= binary->status.st_size - offset;
}

/* Turns an address of the ELF file into an offset in it, or back. Returns 0 outside the code. */
static uint64_t translate(const struct binary *binary, uint64_t value, int to_offset)
{
	const Elf64_Ehdr *header = (void *)binary->bytes;
	const Elf64_Phdr *segment = (void *)(binary->bytes + header->e_phoff);

	for (int i = 0; i < header->e_phnum; i++, segment++) {
		uint64_t from = to_offset ? segment->p_vaddr : segment->p_offset;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && value - from < segment->p_filesz)
			return value - from + (to_offset ? segment->p_offset : segment->p_vaddr);
	}
	return 0;
}

static void add_breakpoint(struct binary *binary, uint64_t address, enum kind kind, struct point *point)
{
	uint64_t offset = translate(binary, address, 1);

	if (!offset || !holds(binary, offset, sizeof(TRAP)))
		return;
	binary->breakpoints = realloc(binary->breakpoints, (binary->count + 1) * sizeof(struct breakpoint));
	binary->breakpoints[binary->count++] = (struct breakpoint){ offset, kind, point };
}

static void find_hooks(struct binary *binary)
{
	const Elf64_Ehdr *header = (void *)binary->bytes;
	const Elf64_Shdr *sections = (void *)(binary->bytes + header->e_shoff);

	for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
		const Elf64_Sym *symbol = (void *)(binary->bytes + table->sh_offset);
		const Elf64_Shdr *names = sections + table->sh_link;

		if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) || table->sh_link >= header->e_shnum ||
		    !holds(binary, table->sh_offset, table->sh_size) || !holds(binary, names->sh_offset, names->sh_size))
			continue;
		for (size_t left = table->sh_size / sizeof(*symbol); left; left--, symbol++) {
			const char *name = (char *)binary->bytes + names->sh_offset + symbol->st_name;

			if (symbol->st_shndx == SHN_UNDEF || symbol->st_name >= names->sh_size)
				continue;
			for (size_t i = 0; i < sizeof(hooks) / sizeof(hooks[0]); i++)
				if (!strncmp(name, hooks[i].name, names->sh_size - symbol->st_name))
					add_breakpoint(binary, symbol->st_value, hooks[i].kind, NULL);
		}
	}
}

static int is_native_elf(const struct binary *binary)
{
	const Elf64_Ehdr *header = (void *)binary->bytes;

	return binary->bytes != MAP_FAILED && holds(binary, 0, sizeof(*header)) &&
	       !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
	       holds(binary, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)) &&
	       holds(binary, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
}

static struct binary *open_binary(const char *path)
{
	struct binary *binary;
	struct stat status;
	int file;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	for (binary = binaries; binary; binary = binary->next)
		if (!strcmp(binary->path, path) && !memcmp(&binary->status.st_mtim, &status.st_mtim, sizeof(status.st_mtim)))
			return binary->bytes ? binary : NULL;

	binary = malloc(sizeof(*binary));
	file = open(path, O_RDONLY | O_CLOEXEC);
	*binary = (struct binary){ .path = strdup(path), .status = status, .next = binaries };
	binary->bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
	close(file);
	binaries = binary;
	if (!is_native_elf(binary)) {
		binary->bytes = NULL;
		return NULL;
	}
	fprintf(events, "binary %s\n", path);
	for (struct point *point = points; point < points + point_count; point++)
		if (point->size == status.st_size && !strcmp(point->path, path))
			add_breakpoint(binary, point->address, point->kind, point);
	find_hooks(binary);
	return binary;
}

static FILE *open_proc(pid_t task, const char *name, const char *mode)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", task, name);
	return fopen(path, mode);
}

pid_t process_of(pid_t task)
{
	FILE *status = open_proc(task, "status", "re");
	pid_t process = task;
	char line[256];

	while (status && fgets(line, sizeof(line), status) && sscanf(line, "Tgid: %d", &process) != 1)
		;
	if (status)
		fclose(status);
	return process;
}

/* The next mapping of a binary's code. At the end the file is closed. */
static int next_mapping(FILE *maps, struct mapping *mapping)
{
	char line[PATH_MAX + 128], access[8], path[PATH_MAX + 1];

	while (maps && fgets(line, sizeof(line), maps))
		if (sscanf(line, "%lx-%lx %7s %lx %*s %*s %4096[^\n]", &mapping->start, &mapping->end, access,
			   &mapping->offset, path) == 5 &&
		    !strcmp(access, "r-xp") && path[0] == '/' && (mapping->binary = open_binary(path)))
			return 1;
	if (maps)
		fclose(maps);
	return 0;
}

static struct mapping mapping_at(pid_t task, uint64_t address)
{
	FILE *maps = open_proc(task, "maps", "re");
	struct mapping mapping, found = { 0 };

	while (next_mapping(maps, &mapping))
		if (address >= mapping.start && address < mapping.end)
			found = mapping;
	return found;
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
	return !breakpoint->point || breakpoint->point->hits < (breakpoint->kind == ONCE ? 1 : MOST_RETURNS);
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

static void report_text(pid_t task, uint64_t address)
{
	FILE *memory = open_proc(task, "mem", "re");
	unsigned char text[16384];
	ssize_t length = memory ? pread(fileno(memory), text, sizeof(text), address) : 0;

	fprintf(events, "print %d ", process_of(task));
	for (ssize_t i = 0; i < length && text[i]; i++)
		fprintf(events, "%02x", text[i]);
	fprintf(events, "\n");
	if (memory)
		fclose(memory);
}

/* Handles a SIGTRAP, and returns whether it came from one of our breakpoints. */
int pass_breakpoint(pid_t task)
{
	struct user_regs_struct registers;
	struct iovec buffer = { &registers, sizeof(registers) };
	struct mapping mapping;
	uint64_t address, offset;
	int found = 0, leaves = 0, loaded = 0, printed = 0;

	if (ptrace(PTRACE_GETREGSET, task, NT_PRSTATUS, &buffer) || buffer.iov_len != sizeof(registers))
		return 0;
	address = COUNTER(registers) - TRAP_ADVANCE;
	mapping = mapping_at(task, address);
	offset = address - mapping.start + mapping.offset;
	for (int i = 0; mapping.binary && i < mapping.binary->count; i++) {
		const struct breakpoint *breakpoint = &mapping.binary->breakpoints[i];
		struct point *point = breakpoint->point;

		if (breakpoint->offset != offset)
			continue;
		found = 1;
		loaded |= breakpoint->kind == LOADER;
		printed |= breakpoint->kind == PRINT;
		if (point && is_wanted(breakpoint)) {
			point->hits++;
			fprintf(events, "hit %td %d %d\n", point - points, process_of(task), (int)RESULT(registers));
		}
		leaves |= is_wanted(breakpoint);
	}
	if (!found)
		return 0;
	if (loaded)
		set_breakpoints(task, 1);
	if (printed)
		report_text(task, ARGUMENT(registers));
	/* A breakpoint that stays is at a return or in an empty function, so returning by hand steps over it. */
	if (leaves) {
		RETURN(task, registers);
	} else {
		write_code(task, address, mapping.binary->bytes + offset);
		COUNTER(registers) = address;
	}
	ptrace(PTRACE_SETREGSET, task, NT_PRSTATUS, &buffer);
	return 1;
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
}
