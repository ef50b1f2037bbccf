#include "base/operator.h"

#include "base/arena.h"

weft_status operator_apply(const weft_operator *a, weft_engine *engine, const weft_vector *x, weft_vector *y,
                           char *scratch) {
  arena borrowed;
  if (a->table->apply) return a->table->apply(a, engine, x, y);
  if (scratch) return a->table->apply_in(a, engine, x->data, y->data, scratch);
  TRY(arena_open(engine, &borrowed));
  weft_status status = TAKE(&borrowed, scratch, a->scratch_bytes);
  if (status == WEFT_OK) status = a->table->apply_in(a, engine, x->data, y->data, scratch);
  return arena_close(&borrowed, status);
}
