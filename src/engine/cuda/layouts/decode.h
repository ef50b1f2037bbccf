/* From an encoded matrix back to CSR. The back end's table takes these. */
#ifndef WEFT_CUDA_LAYOUTS_DECODE_H
#define WEFT_CUDA_LAYOUTS_DECODE_H

#include "base/backend.h"

weft_status cuda_decode(backend_engine *engine, const backend_matrix *matrix, matrix_variant variant,
                        row_order order, bool with_origins, csr_matrix *decoded);

#endif
