#ifndef SHEET_H
#define SHEET_H

/*
 * A sheet has lines of the form "name = term + term ...", where a term is a
 * number or the name of a cell. Prints each cell's value, or #ERR for a cell
 * whose value cannot be worked out. Returns 0, or 1 if the file is unreadable.
 */
int sheet_run(const char *path);

#endif
