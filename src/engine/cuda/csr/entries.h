/* Brings entries in any order to CSR on the device, by way of a list that is borrowed from the engine. */
#ifndef WEFT_CUDA_CSR_ENTRIES_H
#define WEFT_CUDA_CSR_ENTRIES_H

#include "cuda/engine.h"
#include "kernels/csr/entries.h"

/* As csr_backend's `sort`. */
weft_status sort_input(cuda_engine *engine, const input_matrix *original, matrix_variant variant,
                       bool with_origins, csr_matrix *sorted, bool *was_sorted);

/* Points the source at its values on the device. */
weft_status stage_source(cuda_engine *engine, value_source *source);

/* The input's values on the device, as `input->type`, or ones if it has none. */
weft_status stage_values(cuda_engine *engine, const input_matrix *input, void **values);

/* The stages of a sort. Each key is sorted by stably, so the last is the most significant. */
weft_status borrow_list(cuda_engine *engine, entry_list *list);
weft_status sort_list_by(cuda_engine *engine, int32_t *keys, int64_t largest, entry_gathering *sorting);
weft_status sort_list_along(cuda_engine *engine, int axis, entry_gathering *sorting);

/* Orders a square list by columns without a sort, if its pattern is symmetric and has no duplicates, and
 * otherwise leaves it without an order. It is sorted as CSR is. */
weft_status order_by_mirrors(cuda_engine *engine, entry_gathering *sorting);

/* The first writes all of the CSR, and the second only its offsets. */
weft_status gather_list(cuda_engine *engine, const entry_gathering *sorted);
weft_status gather_offsets(cuda_engine *engine, const entry_gathering *sorted);

#endif
