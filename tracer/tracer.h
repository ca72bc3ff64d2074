#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* One line for each thing that happened, read by src/lab/program/tracer.ts, and the lines that it sends. */
extern FILE *events, *orders;
double now(void);

/* LEFT_ALONE: the task must not be continued, as it waits or has changed state again. */
enum passage { NOT_OURS, PASSED, LEFT_ALONE };

/* breakpoints.c */
void read_points(void);
void set_breakpoints(pid_t task, int planted);
/* Handles a SIGTRAP. */
enum passage pass_breakpoint(pid_t task);
/* Lets a task go on that has waited long enough. Returns the milliseconds until one has. */
int release_waiting(void);

/* binaries.c */
pid_t process_of(pid_t task);

/* inspect.c */
void report_signal(pid_t task, int signal);

/* inputs.c */
int watch_files(void);
void report_files(int watcher);
