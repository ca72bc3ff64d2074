#ifndef TEXTBUF_H
#define TEXTBUF_H

#include <linux/types.h>

#define TEXTBUF_MAX 16384

struct textbuf {
	char *data;
	size_t len, size;
};

int textbuf_init(struct textbuf *t);
/* Appends all of text or none; -ENOSPC if that would pass TEXTBUF_MAX. */
int textbuf_append(struct textbuf *t, const char *text, size_t len);

#endif
