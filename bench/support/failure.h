/* A function of the tool that can fail returns false, having put the cause into words. */
#ifndef WEFT_BENCH_FAILURE_H
#define WEFT_BENCH_FAILURE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum { MESSAGE_BYTES = 2048 };

/* An argument may be last_failure() itself. */
void set_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *last_failure(void);

#define FAIL(...) (set_failure(__VA_ARGS__), false)

static inline bool succeeded(weft_status status) {
  return status == WEFT_OK || FAIL("%s", weft_last_error());
}

/* Zeroed memory, or NULL with the failure set. */
void *allocate(int64_t count, size_t size);
#define ALLOCATE(pointer, count) (((pointer) = allocate(count, sizeof *(pointer))) != NULL)

/* Prints a line on standard error. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Shows one passing line on standard error if that is a terminal. Any other output should follow
 * progress_clear(). */
void progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_clear(void);
bool shows_progress(void);

#endif
