/* From CSR to the layout of slices.h, and back. */
#ifndef WEFT_CPU_LAYOUTS_ENCODE_H
#define WEFT_CPU_LAYOUTS_ENCODE_H

#include "base/integers.h"
#include "cpu/csr/feed.h"
#include "cpu/layouts/plan.h"

/* `csr` has been checked. Fills in the facts' groups, bytes and encoding. */
weft_status cpu_encode(const csr_matrix *csr, const cpu_plan *plan, cpu_matrix **matrix,
                       weft_matrix_facts *facts);

/* NULL does nothing. */
void cpu_release(cpu_matrix *a);

/* Fills rows + 1 offsets, nnz columns and nnz values, counting from 0. Each value has its original bits, and
 * each row its original order. */
void cpu_decode(const cpu_matrix *a, int64_t *offsets, int32_t *columns, void *values);

/* Sets a bit for each row of the band that has entries, and clears the others. */
void cpu_find_filled_rows(const cpu_matrix *a, const task *band, uint8_t filled[MAX_BAND_ROWS / 8]);

/* What host_sort() makes of the decoded matrix for a transposed variant, without that ever being whole. */
weft_status cpu_decode_transposed(const cpu_matrix *a, matrix_variant variant, bool with_origins,
                                  csr_matrix *transposed);

typedef struct {
  value_feed feed;
  const int64_t *origins; /* of the CSR entries; without them, the feed needs no change but their places */
  const int64_t *offsets; /* of the CSR rows; without them, the rows are counted again */
  int64_t *scratch;       /* for each row or, if that is less, for the tallest band on each of `threads` */
  int threads;            /* at most */
} cpu_renewal;

/* The elements of that scratch. */
static inline int64_t renewal_scratch(const cpu_matrix *a, int threads) {
  return smaller(a->rows, (int64_t)threads * a->max_band_rows);
}

/* Gives new values to a matrix whose plan was updatable. */
void cpu_renew(cpu_matrix *a, const cpu_renewal *renewal);

#endif
