/* The C++ library's <charconv>, for C: fast, correctly rounded and independent of the locale. */
#ifndef WEFT_FORMATS_DECIMAL_H
#define WEFT_FORMATS_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest text that either writer makes. */
enum { DECIMAL_BYTES = 24 };

/* Reads the number at `first`, rounded once to a float if `single`. Returns its end, or NULL if there is
 * none or it is out of range. */
const char *decimal_read(const char *first, const char *last, bool single, double *value);

/* Each writes the shortest text that reads back exactly, and returns its end. */
char *decimal_write(char *first, double value);
char *decimal_write_integer(char *first, int64_t value);

#ifdef __cplusplus
}
#endif

#endif
