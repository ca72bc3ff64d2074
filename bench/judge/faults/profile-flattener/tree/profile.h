#ifndef PROFILE_H
#define PROFILE_H

struct setting {
	char key[32];
	char *value;
	struct setting *next;
};

struct profile {
	char name[32];
	struct setting *settings;
	struct profile *next;
};

void profile_set(struct profile *p, const char *key, const char *value);
void profile_inherit(struct profile *child, const struct profile *parent);
void profile_free(struct profile *p);

#endif
