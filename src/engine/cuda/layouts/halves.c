#include "cuda/layouts/halves.h"

#include "cuda/layouts/layout.h"
#include "kernels/csr/survey.h"
#include "kernels/layouts/halves.h"
#include "modules/halves.h"

enum { WIDEN, NARROW };

weft_status halves_load(kernel *kernels) {
  TRY(kernel_load(&halves_module, "widen_vectors", &kernels[WIDEN]));
  return kernel_load(&halves_module, "narrow_vectors", &kernels[NARROW]);
}

static size_t in_lines(size_t bytes) { return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES; }
static size_t copy_bytes(int64_t length) { return in_lines((size_t)length * sizeof(float)); }

size_t halves_scratch_bytes(const cuda_matrix *matrix, size_t own) {
  return in_lines(own) + copy_bytes(matrix->cols) + copy_bytes(matrix->rows);
}

static weft_status copy(const multiply_call *call, const kernel *way, half_copies copies) {
  const int64_t first = copies.vectors[0].length, second = copies.vectors[1].length;
  copies.type = call->work->half_type;
  return LAUNCH(way, copies, .stream = call->engine->stream,
                .blocks = divide_up(first > second ? first : second, HALVES_A_BLOCK),
                .blocks_y = second ? 2 : 1, .threads = HALVES_THREADS, .start_early = true);
}

weft_status halves_multiply(const multiply_call *call, const kernel *kernels) {
  const cuda_matrix *matrix = call->matrix;
  const product_view *given = &call->view;
  float *x = (float *)((char *)given->partials + in_lines(own_scratch_bytes(matrix)));
  float *y = (float *)((char *)x + copy_bytes(matrix->cols));
  multiply_call in_floats = *call;
  in_floats.view.x = given->x ? x : NULL;
  in_floats.view.y_in = in_floats.view.y = y;
  TRY(copy(call, &kernels[WIDEN],
           (half_copies){
               .vectors = {{(uint16_t *)given->x, x, given->x ? matrix->cols : 0},
                           {(uint16_t *)given->y_in, y, reads_y(call->work, WEFT_F32) ? matrix->rows : 0}}}));
  TRY(matrix->layout->multiply(&in_floats));
  return copy(call, &kernels[NARROW], (half_copies){.vectors = {{given->y, y, matrix->rows}}});
}
