/* What each layout's encoder works with. It leaves its arrays and launches in `matrix`. */
#ifndef WEFT_CUDA_LAYOUTS_ENCODER_H
#define WEFT_CUDA_LAYOUTS_ENCODER_H

#include "cuda/csr/scan.h"
#include "cuda/layouts/encoding.h"
#include "cuda/layouts/estimate.h"

typedef struct {
  cuda_engine *engine;
  const encode_request *request;
  const survey *found;
  const plan *plan; /* NULL for a layout that has no estimate */
  cuda_matrix *matrix;
  value_store values; /* all but `data` */
  weft_matrix_facts *facts;
} encoder;

/* Device memory that the matrix keeps. */
weft_status encoder_keep(encoder *e, size_t bytes, void **block);
#define KEEP(e, pointer, count) encoder_keep(e, (size_t)(count) * sizeof *(pointer), (void **)&(pointer))

/* Takes over one of the first few blocks, and leaves NULL in its place. It is complete, or will be when the
 * arena that is open closes. */
void encoder_adopt(encoder *e, size_t bytes, void **block);

weft_status encoder_add_launch(encoder *e, launch_recipe next);

/* Keeps a bit for each row, by which an alpha that is not finite stays out of the empty ones. */
weft_status encoder_mark_empty_rows(encoder *e);

/* Adds to the words of facts->encoding. */
void encoder_describe(encoder *e, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Keeps the table of a constant or a dictionary. */
weft_status encoder_store_table(encoder *e);

/* Keeps room for so many values, and for their map if the matrix is updatable. A kernel is to fill `view`. */
weft_status encoder_keep_values(encoder *e, int64_t places, values_view *view, value_store *store);

/* The same, and stores the values that `sources` points to, for `lanes` lanes of `slots` runs each. */
weft_status encoder_store_values(encoder *e, index_array sources, int64_t lanes, int slots, int run,
                                 value_store *store);

#endif
