/* Checks what a matrix's index arrays hold, and on the way counts what a planner weighs. */
#ifndef WEFT_CUDA_CSR_CHECK_H
#define WEFT_CUDA_CSR_CHECK_H

#include "cuda/engine.h"
#include "kernels/csr/survey.h"

/* Each brings the index array of an axis to the device, and the second checks it. */
weft_status stage_indices(cuda_engine *engine, const input_matrix *input, int axis, index_array *staged);
weft_status stage_offsets(cuda_engine *engine, const input_matrix *input, int axis, index_array *staged);

/* Brings both index arrays to the device, and checks them. */
weft_status stage_checked(cuda_engine *engine, const input_matrix *input, index_array staged[AXES]);

/* Fails unless `first`, the complement of a position that a kernel has noted, is zero. */
weft_status report_bad_index(cuda_engine *engine, const input_matrix *input, int axis,
                             const index_array *staged, unsigned long long first);

/* The first begins a survey, whose rows lie along `axis`. The second finishes one of CSR. */
weft_status survey_offsets(cuda_engine *engine, const input_matrix *input, int axis, survey_view *view,
                           survey_counts *counts);
weft_status survey_columns(cuda_engine *engine, const input_matrix *csr, survey_view *view,
                           survey_counts *counts);

#endif
