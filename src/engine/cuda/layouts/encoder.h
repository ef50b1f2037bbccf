/* What each layout's encoder works with. It leaves its arrays and launches in `matrix`. */
#ifndef WEFT_CUDA_LAYOUTS_ENCODER_H
#define WEFT_CUDA_LAYOUTS_ENCODER_H

#include "cuda/csr/scan.h"
#include "cuda/layouts/matrix.h"
#include "cuda/layouts/plan.h"

typedef struct {
  cuda_engine *engine;
  const survey *found;
  const plan *plan;
  cuda_matrix *matrix;
  value_store values; /* all but `data` */
  weft_matrix_facts *facts;
  bool updatable;
  index_array origins; /* of the CSR entries in the user's values; without them, their own positions */
} encoder;

weft_status encode_segments(encoder *e);
weft_status encode_panels(encoder *e);
weft_status encode_diagonals(encoder *e);
weft_status encode_tiles(encoder *e);
weft_status encode_spmm(encoder *e, bool column_major); /* which has no plan */

/* Segments for some of the matrix's entries, whose products are added to what earlier launches left in y. */
weft_status encode_remainder(encoder *e, csr_view entries);

/* Device memory that the matrix keeps. */
weft_status encoder_keep(encoder *e, size_t bytes, void **block);
weft_status encoder_keep_for_updates(encoder *e, size_t bytes, void **block);
#define KEEP(e, pointer, count) encoder_keep(e, (size_t)(count) * sizeof *(pointer), (void **)&(pointer))

weft_status encoder_add_launch(encoder *e, launch_recipe next);

/* Keeps a bit for each row, by which an alpha that is not finite stays out of the empty ones. */
weft_status encoder_mark_empty_rows(encoder *e);

/* Adds to the words of facts->encoding. */
void encoder_describe(encoder *e, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Keeps the table of a constant or a dictionary. */
weft_status encoder_store_table(encoder *e);

/* Keeps the values that `sources` points to, for `lanes` lanes of `slots` runs each, and their map if the
 * matrix is updatable. */
weft_status encoder_store_values(encoder *e, index_array sources, int64_t lanes, int slots, int run,
                                 value_store *store);

#endif
