#define _GNU_SOURCE
#include <sys/types.h>

/* log.c */
void open_log(void);
void report(const char *step, const char *format, ...) __attribute__((format(printf, 2, 3)));
int capture_output(void);
void limit_output(long bytes);
void flush_output(void);
const char *read_file(const char *folder, const char *name);
void write_file(const char *folder, const char *name, const char *text);
double now(void);

/* payload.c */
int find_payload(void);
int unpack_payload(size_t bytes);

/* tasks.c */
struct survey {
	unsigned long fingerprint; /* changes when any task starts, ends, runs or wakes */
	int running, sleeping, blocked;
};
struct survey survey_tasks(void);
int hangs(struct survey before);
int abort_fuse(void);
void note_stuck_tasks(void);
void wait_for_stuck_tasks(double deadline);
