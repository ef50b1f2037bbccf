/* Small matrices that between them need every record and every codec of the CPU's layout. */
#ifndef WEFT_TESTS_CPU_PATTERNS_H
#define WEFT_TESTS_CPU_PATTERNS_H

#include "sample.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { LONG_ROWS = 8, PATTERNS = 10, VALUE_KINDS = 7 };

sample pattern(int which);

/* One kind for each codec, and two that mix them. */
void set_values(sample *a, int kind);

/* A first row that is dense and then half so, a dense first column, a diagonal, and in every third row one
 * more entry. */
sample arrow(int64_t order);
sample band(int64_t rows, int64_t width);

/* Compares two entries, for qsort(). */
int by_position(const void *a, const void *b);

#endif
