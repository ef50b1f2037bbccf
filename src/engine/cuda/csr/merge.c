#include "cuda/csr/merge.h"

#include "cuda/csr/owner.h"
#include "cuda/csr/scan.h"
#include "kernels/csr/entries.h"
#include "modules/entries.h"

weft_status merge_duplicates(cuda_engine *engine, csr_matrix *sorted, csr_matrix *merged, csr_matrix *terms) {
  entry_merging merging = {.from = *sorted};
  int64_t distinct = 0;
  TRY(BORROW(engine, merging.firsts, sorted->nnz + 1));
  TRY(RUN_THREADS(engine, &entries_module, "mark_new_columns", merging, sorted->nnz));
  TRY(RUN_THREADS(engine, &entries_module, "mark_new_rows", merging, sorted->rows));
  TRY(scan_counts(engine, merging.firsts, sorted->nnz, &distinct));
  if (distinct == sorted->nnz) return WEFT_OK;
  *merged = csr_shape(sorted->rows, sorted->cols, distinct, sorted->type);
  TRY(allocate_csr(engine, -1, merged));
  if (sorted->origins.data) {
    *terms = (csr_matrix){.rows = distinct, .offsets.is_64 = sorted->offsets.is_64, .type = sorted->type};
    TRY(allocate_csr(engine, -1, terms));
    terms->origins = sorted->origins;
    sorted->origins = (index_array){0};
    merging.starts = terms->offsets;
  }
  merging.to = *merged;
  return RUN_THREADS(engine, &entries_module, "merge_entries", merging,
                     sorted->nnz > sorted->rows ? sorted->nnz : sorted->rows + 1);
}
