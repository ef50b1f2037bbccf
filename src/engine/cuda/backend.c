#include "cuda/backend.h"

#include "cuda/layouts/binding.h"
#include "cuda/layouts/matrix.h"

const backend cuda_backend = {.device_count = device_count,
                              .device_facts = device_facts,
                              .open = cuda_engine_open,
                              .set_stream = cuda_engine_set_stream,
                              .synchronize = cuda_engine_synchronize,
                              .close = cuda_engine_close,
                              .may_prepare = cuda_may_prepare,
                              .encode = cuda_matrix_encode,
                              .derive = cuda_matrix_derive,
                              .encode_again = cuda_matrix_encode_again,
                              .to_csr = cuda_matrix_to_csr,
                              .may_replace = cuda_matrix_may_replace,
                              .refresh = cuda_matrix_refresh,
                              .release = cuda_matrix_release,
                              .bind = cuda_bind,
                              .unbind = cuda_unbind,
                              .multiply = cuda_multiply};
