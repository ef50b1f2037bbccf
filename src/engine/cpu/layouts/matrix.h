/* What the CPU keeps of a matrix, and the back end's calls on it. */
#ifndef WEFT_CPU_LAYOUTS_MATRIX_H
#define WEFT_CPU_LAYOUTS_MATRIX_H

#include "base/backend.h"
#include "cpu/csr/feed.h"
#include "cpu/csr/sort.h"
#include "cpu/layouts/slices.h"

typedef struct {
  cpu_matrix *slices; /* for one column; else NULL */
  host_csr rows;      /* for several; updatable slices keep its offsets and origins */

  /* New values take the feed if the matrix is updatable. If not, an original is encoded again, from copies of
   * the user's index arrays unless those were CSR. */
  value_feed feed;
  int64_t *scratch;
  input_matrix pattern;
} cpu_encoding;

weft_status cpu_encoding_encode(backend_engine *engine, const input_matrix *input,
                                const weft_matrix_options *options, encoded_matrix *encoded);
weft_status cpu_encoding_derive(backend_engine *engine, const backend_matrix *original,
                                matrix_variant variant, const weft_matrix_options *options,
                                encoded_matrix *encoded);
weft_status cpu_encoding_encode_again(backend_engine *engine, const backend_matrix *original,
                                      const void *values, const weft_matrix_options *options,
                                      encoded_matrix *encoded);
weft_status cpu_encoding_to_csr(backend_engine *engine, const backend_matrix *original,
                                const weft_csr_arrays *arrays);
weft_status cpu_encoding_refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                                 const void *values);
void cpu_encoding_release(backend_matrix *matrix);

#endif
