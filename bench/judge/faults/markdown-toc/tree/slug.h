#ifndef SLUG_H
#define SLUG_H

/*
 * Makes the anchor that the site generator gives a heading: all its letters
 * and digits in lower case, with one hyphen for each gap between them.
 */
void slugify(char *out, const char *title);

#endif
