#include "tracer.h"
#include <sys/stat.h>
#include <sys/user.h>

#if defined(__x86_64__)
#define TRAP ((const unsigned char[]){ 0xcc })
#define TRAP_ADVANCE 1
#define COUNTER(registers) (registers).rip
#define ARGUMENT(registers) (registers).rdi
#define RESULT(registers) (registers).rax
#define RETURN(task, registers) \
	((registers).rip = ptrace(PTRACE_PEEKDATA, task, (registers).rsp, 0), (registers).rsp += 8)
#elif defined(__aarch64__)
#define TRAP ((const unsigned char[]){ 0x00, 0x00, 0x20, 0xd4 })
#define TRAP_ADVANCE 0
#define COUNTER(registers) (registers).pc
#define ARGUMENT(registers) (registers).regs[0]
#define RESULT(registers) (registers).regs[0]
#define RETURN(task, registers) ((registers).pc = (registers).regs[30])
#else
#error "Only x86-64 and arm64 are supported."
#endif

/* The caller asks for the kinds up to CRASH. The others are hooks. */
enum kind { ONCE, RETURNS, PROBE, WAIT, FAIL, CRASH, LOADER, PRINT, SKIP };

/* An instruction that the caller asked about. The size tells a binary that the run has built differently. */
struct point {
	char *path;
	long size;
	uint64_t address;
	enum kind kind;
	/* The points of a group count their hits together, in its first. A FAIL acts only on the last hit. */
	int group, hits, most;
	/* The milliseconds of a WAIT, or the length of a FAIL's call, which is 0 for a tail call. */
	int value;
};
extern struct point *points;
extern int point_count;

struct breakpoint {
	uint64_t offset;
	enum kind kind;
	struct point *point;
};

struct binary {
	char *path;
	struct stat status;
	const unsigned char *bytes;
	struct breakpoint *breakpoints;
	int count;
	struct binary *next;
};

struct mapping {
	uint64_t start, end, offset;
	struct binary *binary;
};

/* binaries.c */
uint64_t translate(const struct binary *binary, uint64_t value, int to_offset);
FILE *open_proc(pid_t task, const char *name, const char *mode);
int next_mapping(FILE *maps, struct mapping *mapping);
struct mapping mapping_at(pid_t task, uint64_t address);

/* inspect.c */
void report_text(pid_t task, uint64_t address);
void offer_stop(pid_t task, const struct point *point, const struct user_regs_struct *registers);
void offer_crash(pid_t task, const struct user_regs_struct *registers);
