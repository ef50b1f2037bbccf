/* Makes a multiply's launches, and describes those that go before or after a layout's own. */
#ifndef WEFT_CUDA_LAYOUTS_LAUNCHES_H
#define WEFT_CUDA_LAYOUTS_LAUNCHES_H

#include "cuda/layouts/encoding.h"
#include "kernels/layouts/finalize.h"

typedef struct {
  cuda_engine *engine;
  const cuda_matrix *matrix;
  const kernel *kernels;    /* of the matrix's launches, and after them of scale_launch() */
  const product *work;      /* for the operands' shape */
  product_view view;        /* with the operands on the device; x is NULL if it is not to be read */
  const cuda_matrix *plain; /* the matrix's, as it was when the call began */
} multiply_call;

/* Makes each of the matrix's launches once, or only scales y. */
weft_status launch_in_order(const multiply_call *call);

/* Sets a recipe's view, and has the recipe as its value. */
#define WITH_VIEW(view, ...)                                                                                 \
  with_view((launch_recipe){__VA_ARGS__}, &(view),                                                           \
            sizeof(char[sizeof(view) <= MOST_VIEW_BYTES ? (int)sizeof(view) : -1]))
launch_recipe with_view(launch_recipe recipe, const void *view, size_t bytes);

/* y = beta y. */
launch_recipe scale_launch(const cuda_matrix *matrix);

/* Finishes the rows that cross units of work. */
launch_recipe finalize_launch(const cuda_matrix *matrix, const crossings_view *rows, launch_output output);

/* Adds the scratch sums of each row's panels into y. */
launch_recipe combine_launch(const cuda_matrix *matrix, int panels);

value_bits bits_of(weft_type type, const void *scalar);

#endif
