/* What the stages of one product share. kernels/algebra/product.h has the method. */
#ifndef WEFT_CUDA_ALGEBRA_RUN_H
#define WEFT_CUDA_ALGEBRA_RUN_H

#include "cuda/csr/scan.h"
#include "kernels/algebra/product.h"

enum { KEPT_FOR_ROWS, KEPT_FOR_OFFSETS, KEPT_FOR_CLUSTERS, KEPT_FOR_SAVED, KEPT_FOR_BITMAPS, KEPT_BLOCKS };

typedef struct {
  cuda_engine *engine;
  const product_work *work;
  product_plan plan;
  product_tally tally; /* as last read */
  int first_tier;
  int64_t bitmap_blocks;
  void *kept[KEPT_BLOCKS]; /* temporaries that outlast a visit */
} product_run;

/* Closing waits for the work, and enters the device by itself. All else is called between cuda_engine_begin()
 * and cuda_engine_end(). */
weft_status product_open(product_run *run);
void product_close(product_run *run);

weft_status keep_block(product_run *run, int which, size_t bytes);
weft_status read_tally(product_run *run);
weft_status copy_offsets(product_run *run, index_array from, const csr_matrix *to);

/* How many rows got as far as that tier. */
int64_t rows_reaching(const product_run *run, int tier);

int64_t resident_warps(const product_run *run);

/* For a kernel whose groups stride over the items. */
int64_t blocks_for_items(const product_run *run, int64_t items, int threads);

/* Of the least power of two that is `wanted` or more, but no less than 1 << least, nor more than 1 << most.
 */
int bits_for(double wanted, int least, int most);

/* Gives each of the plan's rows about so many lanes; more, if the tier has too few to fill its warps or the
 * device. */
void choose_groups(product_run *run, double lanes);

static inline double mean_length(const csr_matrix *a) {
  return a->rows ? (double)a->nnz / (double)a->rows : 0;
}

#endif
