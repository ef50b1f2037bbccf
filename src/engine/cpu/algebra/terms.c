#include "cpu/algebra/terms.h"

#include "base/memory.h"
#include "cpu/csr/host.h"
#include "cpu/typed.h"

/* Up to so many consecutive rows with the same columns are a bundle, whose sums lie side by side and are
 * added as vectors. Rows of fewer entries are not worth comparing. */
enum { BUNDLE = 4, BUNDLED_ENTRIES = 8 };

weft_status row_sums_create(const product_work *work, row_sums *made) {
  const csr_matrix *b = work->b;
  made->takes_bundles = b->cols <= b->nnz && b->parts == 1;
  made->prefetches = names_scattered_rows(work->a, b);
  made->sums = memory_zeroed((size_t)b->cols, value_size(b) * (made->takes_bundles ? BUNDLE : 1));
  if (!made->sums) return WEFT_ERROR_MEMORY;
  if (b->cols <= 2 * b->nnz) memory_prefer_huge_pages(made->sums, (size_t)b->cols * value_size(b));
  return work->to ? WEFT_OK : ALLOCATE_ZEROED(made->has_place, b->cols);
}

static inline int bundle_at(const row_sums *self, const product_work *work, int64_t row, int64_t end) {
  const csr_matrix *a = work->a;
  int count = 1;
  if (self->takes_bundles && index_in(&a->offsets, row + 1) - index_in(&a->offsets, row) >= BUNDLED_ENTRIES)
    while (count < BUNDLE && row + count < end && row_is_shifted(a, row + count, 0) &&
           (work->to || row_is_shifted(work->c, row + count, 0)))
      count++;
  return count;
}

#define PRECISION f32
#include "cpu/algebra/terms.inc"
#define PRECISION f64
#include "cpu/algebra/terms.inc"
#define PRECISION cf32
#include "cpu/algebra/terms.inc"
#define PRECISION cf64
#include "cpu/algebra/terms.inc"

#define ADDER(name, type, part, parts) [type] = add_rows_##name,

int64_t add_rows(const row_sums *self, const product_work *work, row_range rows) {
  static int64_t (*const adders[TYPE_COUNT])(const row_sums *, const product_work *,
                                             row_range) = {PRECISIONS(ADDER)};
  return adders[work->c->type](self, work, rows);
}
