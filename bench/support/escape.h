/* Writes a user's text, such as a file's name, so that it stays text. Bytes that are not UTF-8 become U+FFFD.
 */
#ifndef WEFT_BENCH_ESCAPE_H
#define WEFT_BENCH_ESCAPE_H

#include <stdio.h>

/* For a terminal: a control character becomes "?". Returns the columns taken. */
int put_plain(FILE *out, const char *text);

void put_html(FILE *out, const char *text);

/* Both add the quotes. A cell that a spreadsheet would take for a formula gets an apostrophe first. */
void put_json(FILE *out, const char *text);
void put_csv(FILE *out, const char *text);

#endif
