#include "cpu/algebra/wide.h"

#include "base/memory.h"
#include "cpu/algebra/pattern.h"
#include "cpu/algebra/product.h"
#include "cpu/csr/host.h"

enum { COLUMNS_AN_ENTRY = 8, FEW_COLUMNS = 1 << 16 };

typedef struct {
  const product_work *work;
  int32_t *used; /* b's columns, rising */
  size_t count;
  int32_t *of_b, *of_c; /* their columns' new numbers */
} renumbering;

bool product_is_wide(const product_work *work) {
  return work->b->cols > COLUMNS_AN_ENTRY * work->b->nnz + FEW_COLUMNS;
}

static weft_status find_used(renumbering *self) {
  const csr_matrix *b = self->work->b;
  TRY(ALLOCATE(self->used, b->nnz));
  for (int64_t k = 0; k < b->nnz; k++) self->used[k] = host_columns(b)[k];
  qsort(self->used, (size_t)b->nnz, sizeof *self->used, compare_columns);
  for (int64_t k = 0; k < b->nnz; k++)
    if (!k || self->used[k] != self->used[self->count - 1]) self->used[self->count++] = self->used[k];
  return WEFT_OK;
}

/* The columns that b lacks share the last number, which no term has. */
static weft_status renumber(const renumbering *self, csr_matrix *view, int32_t **numbers) {
  TRY(ALLOCATE(*numbers, view->nnz));
  for (int64_t k = 0; k < view->nnz; k++) {
    const int32_t *found =
        bsearch(&host_columns(view)[k], self->used, self->count, sizeof *found, compare_columns);
    (*numbers)[k] = (int32_t)(found ? found - self->used : (int64_t)self->count);
  }
  view->columns.data = *numbers;
  view->cols = (int64_t)self->count + 1;
  return WEFT_OK;
}

static weft_status allocate_wide(void *context, csr_matrix *c) {
  const product_work *work = context;
  c->cols = work->b->cols;
  return work->to->allocate(work->to->context, c);
}

static weft_status multiply(renumbering *self) {
  const product_work *work = self->work;
  csr_matrix b = csr_view_of(work->b), c = csr_view_of(work->c);
  TRY(find_used(self));
  TRY(renumber(self, &b, &self->of_b));
  if (!work->to) {
    TRY(renumber(self, &c, &self->of_c));
    return cpu_product(&(product_work){work->a, &b, &c, NULL, work->most_entries});
  }
  TRY(cpu_product(&(product_work){work->a, &b, work->c, &(csr_destination){allocate_wide, (void *)work},
                                  work->most_entries}));
  int32_t *columns = host_columns(work->c);
  for (int64_t k = 0; k < work->c->nnz; k++) columns[k] = self->used[columns[k]];
  return WEFT_OK;
}

weft_status cpu_wide_product(const product_work *work) {
  renumbering self = {.work = work};
  const weft_status status = multiply(&self);
  free(self.used);
  free(self.of_b);
  free(self.of_c);
  return status;
}
