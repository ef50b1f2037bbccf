/* From CSR to an encoded matrix: survey, plan, encode. The back end's table takes these. */
#ifndef WEFT_CUDA_LAYOUTS_ENCODE_H
#define WEFT_CUDA_LAYOUTS_ENCODE_H

#include "base/backend.h"

void cuda_choose_encoding(const weft_matrix_facts *facts, const weft_matrix_options *options,
                          const product *work, matrix_variant *variant);
weft_status cuda_encode(backend_engine *engine, const encode_request *request, encoded_matrix *encoded);
weft_status cuda_may_replace(backend_engine *engine, const backend_matrix *encoded);
void cuda_release(backend_matrix *encoded);

#endif
