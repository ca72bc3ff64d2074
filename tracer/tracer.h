#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* One line for each thing that happened, read by src/lab/program/tracer.ts. */
extern FILE *events;

/* breakpoints.c */
void read_points(FILE *source);
void set_breakpoints(pid_t task, int planted);
int pass_breakpoint(pid_t task);
void report_signal(pid_t task, int signal);
pid_t process_of(pid_t task);

/* inputs.c */
int watch_files(void);
void report_files(int watcher);
