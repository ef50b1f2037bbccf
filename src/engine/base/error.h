/* Failures: a status for the program and a sentence for the person. */
#ifndef WEFT_BASE_ERROR_H
#define WEFT_BASE_ERROR_H

#include <weft/types.h>

/* Sets this thread's last error. An argument may be weft_last_error() itself. */
void error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets the last error and has the value `status`. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))

/* Returns a failure to the caller: for functions that own nothing. */
#define TRY(call)                                                                                            \
  do {                                                                                                       \
    const weft_status tried = (call);                                                                        \
    if (tried != WEFT_OK) return tried;                                                                      \
  } while (0)

/* Keeps a failure in `status` and leaves through the function's one exit, `done`. */
#define TRY_OR_DONE(call)                                                                                    \
  do {                                                                                                       \
    status = (call);                                                                                         \
    if (status != WEFT_OK) goto done;                                                                        \
  } while (0)

#endif
