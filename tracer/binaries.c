/* Finds the binaries that a process has mapped, and the places of the breakpoints in each. */
#include "binaries.h"
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

static struct binary *binaries;

static int holds(const struct binary *binary, uint64_t offset, uint64_t length)
{
	return offset <= (uint64_t)binary->status.st_size && length <= binary->status.st_size - offset;
}

/* Turns an address of the ELF file into an offset in it, or back. Returns 0 outside the pages of its code. */
uint64_t translate(const struct binary *binary, uint64_t value, int to_offset)
{
	const Elf64_Ehdr *header = (void *)binary->bytes;
	const Elf64_Phdr *segment = (void *)(binary->bytes + header->e_phoff);

	for (int i = 0; i < header->e_phnum; i++, segment++) {
		uint64_t from = to_offset ? segment->p_vaddr : segment->p_offset;
		uint64_t before = from % getpagesize();

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && value - from + before < segment->p_filesz + before)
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

FILE *open_proc(pid_t task, const char *name, const char *mode)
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
int next_mapping(FILE *maps, struct mapping *mapping)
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

struct mapping mapping_at(pid_t task, uint64_t address)
{
	FILE *maps = open_proc(task, "maps", "re");
	struct mapping mapping, found = { 0 };

	while (next_mapping(maps, &mapping))
		if (address >= mapping.start && address < mapping.end)
			found = mapping;
	return found;
}
