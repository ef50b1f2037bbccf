/* Output files, which appear whole or not at all, and replace a file only when the command has succeeded. */
#ifndef WEFT_BENCH_OUTPUT_H
#define WEFT_BENCH_OUTPUT_H

#include <string.h>
#include <sys/stat.h>

#include "support/failure.h"

enum { MAX_OUTPUTS = 4 };

static inline bool is_standard_stream(const char *path) { return path && strcmp(path, "-") == 0; }

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Fails now, before any long work, if `path` plainly cannot be written. NULL passes. */
bool output_check(const char *path);

/* Whether the second of two paths that have passed that check would replace what the first had written. */
bool outputs_collide(const char *first, const char *second);

/* Need not check its writes: the stream's error flag is examined afterwards. */
typedef bool output_writer(FILE *out, const void *content);

/* The output_writer of a weft_csr. */
bool write_matrix(FILE *out, const void *csr);

/* Writes a draft beside `path`, which must last until output_finish. A device, a pipe and "-", which is
 * standard output, are written directly. NULL does nothing. */
bool output_write(const char *path, output_writer *write_content, const void *content);

/* Gives the drafts their names. Unless `ok`, one whose name is taken gets another. Prints what the user needs
 * to know of that, and returns `ok` unless a draft could not be renamed. */
bool output_finish(bool ok);

#endif
