/* Prints every profile's settings, with "[child : parent]" resolved. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

static struct profile *profiles;

static struct profile *begin(const char *name, const char *parent)
{
	struct profile **link = &profiles, *base = NULL;

	for (; *link; link = &(*link)->next)
		if (parent && !strcmp((*link)->name, parent))
			base = *link;
	if (parent && !base)
		errx(1, "%s: no profile called %s", name, parent);
	if (!(*link = calloc(1, sizeof(**link))))
		err(1, "calloc");
	strcpy((*link)->name, name);
	if (base)
		profile_inherit(*link, base);
	return *link;
}

int main(int argc, char **argv)
{
	char line[512], name[32], parent[32], value[256];
	struct profile *p = NULL;
	FILE *in;
	int n;

	if (argc != 2 || !(in = fopen(argv[1], "r")))
		errx(2, "usage: flatten FILE");
	while (fgets(line, sizeof(line), in)) {
		if ((n = sscanf(line, "[%31[^] :] : %31[^]]", name, parent)) > 0)
			p = begin(name, n == 2 ? parent : NULL);
		else if (p && sscanf(line, "%31s = %255[^\n]", name, value) == 2)
			profile_set(p, name, value);
	}
	fclose(in);
	for (p = profiles; p; p = p->next)
		for (struct setting *s = p->settings; s; s = s->next)
			printf("%s.%s=%s\n", p->name, s->key, s->value);
	fflush(stdout);
	while ((p = profiles)) {
		profiles = p->next;
		profile_free(p);
	}
	return 0;
}
