/* The launches that go before or after a layout's own. */
#ifndef WEFT_CUDA_STEPS_H
#define WEFT_CUDA_STEPS_H

#include "cuda/matrix.h"

/* y = beta y. */
step scale_step(const cuda_matrix *matrix);

/* Finishes the rows that cross units of work. */
step finalize_step(const cuda_matrix *matrix, const crossings_view *rows, step_output output);

/* Adds the scratch sums of each row's panels into y. */
step combine_step(const cuda_matrix *matrix, int panels);

#endif
