/* Sorts the entries within rows by column. It is stable. */
#ifndef WEFT_CPU_CSR_SORT_ROWS_H
#define WEFT_CPU_CSR_SORT_ROWS_H

#include "cpu/csr/host.h"

/* The most threads that sort one matrix: each reads the whole list of entries. */
enum { MAX_SHARES = 32 };

/* Share i is the rows from first[i] up to first[i + 1]. */
typedef struct {
  int count;
  int64_t first[MAX_SHARES + 1];
} row_shares;

/* With its column, an entry moves `size` bytes of `payload`. Says whether any row has duplicates. */
weft_status sort_rows(const csr_matrix *a, void *payload, size_t size, const row_shares *shares,
                      bool *has_duplicates);

#endif
