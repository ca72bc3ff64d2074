#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sheet.h"

/* Each sheet gets a process of its own, so that it starts with no cells. */
int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		pid_t pid;

		printf("sheet %d\n", i);
		fflush(stdout);
		pid = fork();
		if (pid < 0) {
			perror("fork");
			return 1;
		}
		if (pid == 0)
			exit(sheet_run(argv[i]));
		waitpid(pid, NULL, 0);
	}
	printf("%d sheets done\n", argc - 1);
	return 0;
}
