#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "textbuf.h"

int textbuf_init(struct textbuf *t)
{
	t->len = 0;
	t->size = 256;
	t->data = kmalloc(t->size, GFP_KERNEL);
	return t->data ? 0 : -ENOMEM;
}

int textbuf_append(struct textbuf *t, const char *text, size_t len)
{
	if (len > TEXTBUF_MAX - t->len)
		return -ENOSPC;
	if (t->len + len > t->size) {
		size_t size = roundup_pow_of_two(t->len + len);
		char *data = krealloc(t->data, size, GFP_KERNEL);

		if (!data)
			return -ENOMEM;
		t->data = data;
		t->size = size;
	}
	memcpy(t->data + t->len, text, len);
	t->len += len;
	return 0;
}
