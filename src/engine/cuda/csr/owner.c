#include "cuda/csr/owner.h"

#include "cuda/csr/scan.h"
#include "kernels/csr/entries.h"
#include "modules/entries.h"

static void release(csr_matrix *a) {
  void *const arrays[] = {a->offsets.data, a->columns.data, a->values, a->origins.data};
  device_return_idle(a->device, arrays, sizeof arrays / sizeof *arrays);
  device_release(a->device);
}

weft_status allocate_csr(cuda_engine *engine, int64_t last_origin, csr_matrix *a) {
  TRY(cuda_engine_refuse_capture(engine, "make CSR"));
  engine->must_wait = engine->keeps_pool = true;
  a->device = device_retain(engine->gpu);
  a->release = release;
  a->origins.is_64 = last_origin > INT32_MAX;
  TRY(cuda_engine_allocate(engine, AS_BORROWED, indices_bytes(&a->offsets, a->rows + 1), &a->offsets.data));
  TRY(cuda_engine_allocate(engine, AS_BORROWED, indices_bytes(&a->columns, a->nnz), &a->columns.data));
  TRY(cuda_engine_allocate(engine, AS_BORROWED, (size_t)a->nnz * weft_type_size(a->type), &a->values));
  if (last_origin < 0) return WEFT_OK;
  return cuda_engine_allocate(engine, AS_BORROWED, indices_bytes(&a->origins, a->nnz), &a->origins.data);
}

void give_back_csr(cuda_engine *engine, csr_matrix *a) {
  void **const arrays[] = {&a->offsets.data, &a->columns.data, &a->values, &a->origins.data};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
    if (*arrays[i]) device_return(engine->gpu, engine->stream, *arrays[i]);
    *arrays[i] = NULL;
  }
}

static weft_status write_indices(cuda_engine *engine, index_array from, int64_t count, void *to,
                                 weft_type type, int base) {
  index_conversion conversion = {from, {.is_64 = type == WEFT_I64, .base = base}, count};
  if (!to) return WEFT_OK;
  if (from.is_64 != conversion.to.is_64 || base) {
    TRY(cuda_engine_borrow(engine, indices_bytes(&conversion.to, count), &conversion.to.data));
    TRY(RUN_THREADS(engine, &entries_module, "convert_indices", conversion, count));
    from = conversion.to;
  }
  return cuda_engine_copy(engine, to, from.data, indices_bytes(&from, count));
}

weft_status write_csr(cuda_engine *engine, const csr_matrix *a, const weft_csr_arrays *to) {
  engine->must_wait = true;
  TRY(write_indices(engine, a->offsets, a->rows + 1, to->row_offsets, to->offset_type, to->index_base));
  TRY(write_indices(engine, a->columns, a->nnz, to->columns, to->column_type, to->index_base));
  if (!to->values) return WEFT_OK;
  return cuda_engine_copy(engine, to->values, a->values, (size_t)a->nnz * weft_type_size(a->type));
}
