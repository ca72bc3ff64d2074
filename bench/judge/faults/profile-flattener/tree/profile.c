#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

static struct setting *slot(struct profile *p, const char *key)
{
	struct setting **link = &p->settings;

	for (; *link; link = &(*link)->next)
		if (!strcmp((*link)->key, key))
			return *link;
	*link = calloc(1, sizeof(**link));
	if (!*link)
		abort();
	snprintf((*link)->key, sizeof((*link)->key), "%s", key);
	return *link;
}

void profile_set(struct profile *p, const char *key, const char *value)
{
	struct setting *s = slot(p, key);

	free(s->value);
	s->value = strdup(value);
}

void profile_inherit(struct profile *child, const struct profile *parent)
{
	for (const struct setting *s = parent->settings; s; s = s->next)
		slot(child, s->key)->value = s->value;
}

void profile_free(struct profile *p)
{
	while (p->settings) {
		struct setting *s = p->settings;

		p->settings = s->next;
		free(s->value);
		free(s);
	}
	free(p);
}
