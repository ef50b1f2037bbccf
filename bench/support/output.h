/* Output files, which appear whole or not at all. */
#ifndef WEFT_BENCH_OUTPUT_H
#define WEFT_BENCH_OUTPUT_H

#include <string.h>

#include "support/failure.h"

static inline bool is_standard_stream(const char *path) { return path && strcmp(path, "-") == 0; }

/* Fails now, before any long work, if `path` plainly cannot be written. NULL passes. */
bool output_check(const char *path);

/* Need not check its writes: the stream's error flag is examined afterwards. */
typedef bool output_writer(FILE *out, const void *content);

/* Writes to a new file beside `path` and renames it. A device, a pipe and "-", which is standard output, are
 * written directly. NULL does nothing. */
bool output_write(const char *path, output_writer *write_content, const void *content);

#endif
