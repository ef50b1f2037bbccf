/* The launches that go before or after a layout's own. */
#ifndef WEFT_CUDA_LAYOUTS_LAUNCHES_H
#define WEFT_CUDA_LAYOUTS_LAUNCHES_H

#include "cuda/layouts/matrix.h"

/* y = beta y. */
launch_recipe scale_launch(const cuda_matrix *matrix);

/* Finishes the rows that cross units of work. */
launch_recipe finalize_launch(const cuda_matrix *matrix, const crossings_view *rows, launch_output output);

/* Adds the scratch sums of each row's panels into y. */
launch_recipe combine_launch(const cuda_matrix *matrix, int panels);

#endif
