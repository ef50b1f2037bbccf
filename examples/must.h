/* The examples' way with errors. */
#ifndef WEFT_EXAMPLES_MUST_H
#define WEFT_EXAMPLES_MUST_H

#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

static inline void must(weft_status status) {
  if (status == WEFT_OK) return;
  fprintf(stderr, "%s\n", weft_last_error());
  exit(EXIT_FAILURE);
}

#endif
