#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CASES = 512 };

static struct {
  const char *name;
  void (*run)(void);
} cases[MAX_CASES];
static int case_count;
static _Atomic int failed_checks;
static const char *skip_reason, *current;
static char context[256];

void check_add(const char *name, void (*run)(void)) {
  if (case_count == MAX_CASES) abort();
  cases[case_count].name = name;
  cases[case_count++].run = run;
}

void check_skip(const char *why) { skip_reason = why; }

const char *check_current(void) { return current; }

void check_context(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(context, sizeof context, format, arguments);
  va_end(arguments);
}

bool check_that(bool holds, const char *file, int line, const char *format, ...) {
  if (holds) return true;
  va_list arguments;
  va_start(arguments, format);
  printf("%s:%d: ", file, line);
  vprintf(format, arguments);
  printf(context[0] ? " [%s]\n" : "%s\n", context);
  va_end(arguments);
  failed_checks++;
  return false;
}

bool check_status(weft_status got, weft_status want, const char *words, const char *file, int line) {
  return check_that(got == want && strstr(weft_last_error(), words), file, line,
                    "got status %d \"%s\", expected %d \"%s\"", got, got ? weft_last_error() : "", want,
                    words);
}

int check_run(const char *filter) {
  int passed = 0, failed = 0, skipped = 0;
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  for (int i = 0; i < case_count; i++) {
    if (filter && !strstr(cases[i].name, filter)) continue;
    failed_checks = 0;
    skip_reason = NULL;
    context[0] = 0;
    current = cases[i].name;
    cases[i].run();
    if (failed_checks) {
      printf("FAILED  %s\n", cases[i].name);
      failed++;
    } else if (skip_reason) {
      printf("skipped %s: %s\n", cases[i].name, skip_reason);
      skipped++;
    } else {
      printf("passed  %s\n", cases[i].name);
      passed++;
    }
  }
  printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  if (failed || passed + skipped == 0) return EXIT_FAILURE;
  return passed ? EXIT_SUCCESS : CHECK_EXIT_SKIPPED;
}
