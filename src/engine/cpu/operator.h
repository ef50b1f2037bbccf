/* What the CPU keeps of a matrix, and the back end's calls on it. */
#ifndef WEFT_CPU_OPERATOR_H
#define WEFT_CPU_OPERATOR_H

#include "base/backend.h"
#include "cpu/layout.h"
#include "formats/rearrange.h"

typedef struct {
  cpu_matrix *slices;   /* for one column; else NULL */
  host_csr rows;        /* for several */
  given_matrix pattern; /* copies of an original's index arrays, unless decoding gives them back */
} cpu_operator;

weft_status cpu_operator_encode(backend_engine *engine, const given_matrix *given,
                                const weft_matrix_options *options, encoded_matrix *encoded);
weft_status cpu_operator_derive(backend_engine *engine, const backend_matrix *original,
                                matrix_variant variant, const weft_matrix_options *options,
                                encoded_matrix *encoded);
weft_status cpu_operator_encode_again(backend_engine *engine, const backend_matrix *original,
                                      const void *values, const weft_matrix_options *options,
                                      encoded_matrix *encoded);
weft_status cpu_operator_to_csr(backend_engine *engine, const backend_matrix *original,
                                const weft_csr_arrays *arrays);
void cpu_operator_release(backend_matrix *matrix);

#endif
