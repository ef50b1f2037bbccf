/* The tests' harness: named cases, checks that report and go on, and visible skips. */
#ifndef WEFT_TESTS_CHECK_H
#define WEFT_TESTS_CHECK_H

#include <stdbool.h>
#include <weft/weft.h>

/* Defines a case, which check_run() finds. */
#define TEST(name)                                                                                           \
  static void name(void);                                                                                    \
  __attribute__((constructor)) static void add_##name(void) { check_add(#name, name); }                      \
  static void name(void)

/* Each has the value of its verdict. */
#define CHECK(condition) check_that((condition), __FILE__, __LINE__, "%s", #condition)
#define CHECK_THAT(condition, ...) check_that((condition), __FILE__, __LINE__, __VA_ARGS__)
#define CHECK_OK(call) check_status((call), WEFT_OK, "", __FILE__, __LINE__)
#define CHECK_FAILS(call, status, words) check_status((call), (status), (words), __FILE__, __LINE__)

/* Ends the case as skipped. */
#define SKIP(why)                                                                                            \
  do {                                                                                                       \
    check_skip(why);                                                                                         \
    return;                                                                                                  \
  } while (0)

enum { CHECK_EXIT_SKIPPED = 77 };

/* Runs the cases whose names contain `filter` (NULL: all) and returns the exit status. */
int check_run(const char *filter);

/* The name of the case that is running. */
const char *check_current(void);

/* Words to print beside each failed check, until the case ends. */
void check_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

void check_add(const char *name, void (*run)(void));
void check_skip(const char *why);
bool check_that(bool holds, const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool check_status(weft_status got, weft_status want, const char *words, const char *file, int line);

#endif
