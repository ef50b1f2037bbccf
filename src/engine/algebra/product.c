#include "algebra/product.h"

#include "base/arena.h"

static weft_status multiply(weft_engine *engine, const csr_matrix *a, const csr_matrix *b,
                            const csr_destination *to, csr_matrix *c) {
  const int64_t entry_bytes = (int64_t)(sizeof(int32_t) + weft_type_size(a->type));
  const product_work work = {a, b, c, to, engine->facts.device.memory_bytes / entry_bytes};
  return engine->device.table->algebra->multiply(engine->backend, &work);
}

static weft_status allocate_as_owner(void *engine, csr_matrix *c) { return csr_allocate(engine, c); }

weft_status csr_product(weft_engine *engine, const csr_matrix *a, const csr_matrix *b, csr_matrix *c) {
  return csr_product_into(engine, a, b, &(csr_destination){allocate_as_owner, engine}, c);
}

weft_status csr_product_into(weft_engine *engine, const csr_matrix *a, const csr_matrix *b,
                             const csr_destination *to, csr_matrix *c) {
  *c = (csr_matrix){0};
  return multiply(engine, a, b, to, c);
}

weft_status csr_product_again(weft_engine *engine, const csr_matrix *a, const csr_matrix *b, csr_matrix *c) {
  return multiply(engine, a, b, NULL, c);
}
