#include "cuda/backend.h"

#include "cuda/algebra/algebra.h"
#include "cuda/algebra/sampled.h"
#include "cuda/arena.h"
#include "cuda/csr/entries.h"
#include "cuda/csr/merge.h"
#include "cuda/csr/owner.h"
#include "cuda/dense/dense.h"
#include "cuda/layouts/binding.h"
#include "cuda/layouts/decode.h"
#include "cuda/layouts/encode.h"
#include "cuda/layouts/refresh.h"
#include "cuda/layouts/shared_entries.h"
#include "cuda/sweeps.h"
#include "cuda/triangular/triangular.h"
#include "cuda/user_kernel.h"

static weft_status sort(backend_engine *engine, const input_matrix *input, matrix_variant variant,
                        bool with_origins, csr_matrix *sorted, bool *was_sorted) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, sort_input(self, input, variant, with_origins, sorted, was_sorted));
}

static weft_status merge(backend_engine *engine, csr_matrix *a, csr_matrix *terms) {
  cuda_engine *self = as_cuda_engine(engine);
  csr_matrix merged = {0};
  TRY(cuda_engine_begin(self));
  const weft_status status = cuda_engine_end(self, merge_duplicates(self, a, &merged, terms));
  const bool replaces = status == WEFT_OK && merged.release;
  csr_free(replaces ? a : &merged);
  if (replaces) *a = merged;
  return status;
}

static weft_status write_out(backend_engine *engine, const csr_matrix *a, const weft_csr_arrays *arrays) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, write_csr(self, a, arrays));
}

const backend cuda_backend = {.device_count = device_count,
                              .device_facts = device_facts,
                              .open = cuda_engine_open,
                              .set_stream = cuda_engine_set_stream,
                              .set_allocator = cuda_engine_set_allocator,
                              .synchronize = cuda_engine_synchronize,
                              .close = cuda_engine_close,
                              .may_prepare = cuda_may_prepare,
                              .encode = cuda_encode,
                              .decode = cuda_decode,
                              .choose_encoding = cuda_choose_encoding,
                              .share_entries = cuda_share_entries,
                              .may_replace = cuda_may_replace,
                              .refresh = cuda_refresh,
                              .release = cuda_release,
                              .bind = cuda_bind,
                              .unbind = cuda_unbind,
                              .prepare_call = cuda_prepare_call,
                              .multiply = cuda_multiply,
                              .sample = cuda_sample,
                              .csr = {sort, merge, write_out},
                              .algebra = &cuda_algebra_backend,
                              .arenas = &cuda_arena_backend,
                              .dense = &cuda_dense_backend,
                              .sweeps = &cuda_sweep_backend,
                              .triangular = &cuda_triangular_backend,
                              .user_kernels = &cuda_user_kernels};
