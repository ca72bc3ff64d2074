#include <ctype.h>
#include <stddef.h>

#include "slug.h"

void slugify(char *out, const char *title)
{
	size_t n = 0;
	int gap = 0;

	for (; *title; title++) {
		unsigned char c = *title;

		if (!isalnum(c)) {
			gap = n > 0;
			continue;
		}
		if (gap)
			out[n++] = '-';
		out[n++] = tolower(c);
		gap = 0;
	}
	out[n] = '\0';
}
