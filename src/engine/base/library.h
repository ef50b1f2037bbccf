/* Optional shared libraries, opened at first use so that libweft loads without them. */
#ifndef WEFT_BASE_LIBRARY_H
#define WEFT_BASE_LIBRARY_H

#include <stdbool.h>

#include "base/error.h"

typedef struct {
  const char *name;
  void *pointer; /* to the function pointer that gets it */
} library_symbol;

typedef struct {
  const char *title;
  const char *files[4]; /* the first that opens is used */
  const library_symbol *symbols;
  size_t symbol_count;
  _Atomic bool open;
} optional_library;

/* Fills in every symbol, once, from any thread. A failure is WEFT_ERROR_UNAVAILABLE, and is tried again. */
weft_status library_open(optional_library *library);

#endif
