#include "support/failure.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "support/escape.h"

static char failure[MESSAGE_BYTES];
static bool progress_shown;

void set_failure(const char *format, ...) {
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(failure, message, strlen(message) + 1);
}

const char *last_failure(void) { return failure; }

void *allocate(int64_t count, size_t size) {
  void *block = calloc(count > 0 ? (size_t)count : 1, size);
  if (!block) set_failure("out of host memory for %" PRId64 " elements of %zu bytes", count, size);
  return block;
}

static void show(const char *before, const char *after, const char *format, va_list arguments) {
  char message[MESSAGE_BYTES];
  (void)vsnprintf(message, sizeof message, format, arguments);
  progress_clear();
  (void)fflush(stdout);
  fputs(before, stderr);
  put_plain(stderr, message);
  fputs(after, stderr);
}

void complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  show("weft: ", "\n", format, arguments);
  va_end(arguments);
}

bool shows_progress(void) { return isatty(STDERR_FILENO); }

void progress(const char *format, ...) {
  if (!shows_progress()) return;
  va_list arguments;
  va_start(arguments, format);
  show("\033[?7l", "\033[?7h", format, arguments); /* without wrapping, so that one line erases it */
  va_end(arguments);
  progress_shown = true;
}

void progress_clear(void) {
  if (progress_shown) fputs("\r\033[K", stderr);
  progress_shown = false;
}
