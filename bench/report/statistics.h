/* What `info` measures of a loaded matrix. */
#ifndef WEFT_BENCH_STATISTICS_H
#define WEFT_BENCH_STATISTICS_H

#include "support/failure.h"

enum { MOST_DISTINCT = 1000000 };

typedef struct {
  const char *symmetry; /* found in the entries, whatever the file declares */
  int64_t shortest, median, longest, empty_rows;
  double mean, deviation;
  int64_t bandwidth;       /* the farthest entry from the diagonal */
  int64_t distinct_values; /* bit for bit; counting stops past MOST_DISTINCT */
  int64_t zeros, not_finite;
} statistics;

bool statistics_measure(const weft_csr *a, statistics *s);

#endif
