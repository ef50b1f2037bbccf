#include "cpu/halves.h"

#include <fenv.h>

#include "base/half.h"
#include "base/memory.h"
#include "base/precision.h"
#include "base/threads.h"

enum { STRETCH = 4096, PARALLEL_ELEMENTS = 1 << 16 };

typedef enum { WIDEN, NARROW } way;

static void convert_stretch(way to, weft_type type, uint16_t *restrict halves, float *restrict floats,
                            int64_t count) {
  if (to == WIDEN)
    for (int64_t i = 0; i < count; i++) floats[i] = from_half(type, halves[i]);
  else
    for (int64_t i = 0; i < count; i++) halves[i] = to_half(type, floats[i]);
}

/* The floats have no gaps. */
static void convert(way to, weft_type type, dense_runs runs, uint16_t *halves, float *floats) {
  if (runs.stride == runs.length) runs = (dense_runs){1, runs_span(runs), 0};
  const int64_t stretches = (runs.length + STRETCH - 1) / STRETCH;
#pragma omp parallel num_threads(threads_for(runs.count *runs.length, PARALLEL_ELEMENTS))
  {
    femode_t programs_mode; /* which may round another way */
    fegetmode(&programs_mode);
    fesetmode(FE_DFL_MODE);
#pragma omp for collapse(2) schedule(static) nowait
    for (int64_t run = 0; run < runs.count; run++)
      for (int64_t stretch = 0; stretch < stretches; stretch++) {
        const int64_t first = stretch * STRETCH, left = runs.length - first;
        convert_stretch(to, type, halves + run * runs.stride + first, floats + run * runs.length + first,
                        left < STRETCH ? left : STRETCH);
      }
    fesetmode(&programs_mode);
  }
}

weft_status product_widen(const product *given, int64_t rows, int64_t cols, widened_product *wide) {
  const dense_runs x = runs_of(given, cols, given->ldx), y = runs_of(given, rows, given->ldy);
  const int64_t x_count = scalar_is_zero(WEFT_F32, given->alpha) ? 0 : x.count * x.length,
                y_count = y.count * y.length;
  float *floats = memory_allocate_large((size_t)(y_count + x_count), sizeof(float));
  if (!floats) return WEFT_ERROR_MEMORY;
  *wide = (widened_product){.work = {.alpha = given->alpha,
                                     .x = x_count ? floats : NULL,
                                     .beta = given->beta,
                                     .y = floats + x_count,
                                     .column_major = given->column_major,
                                     .columns = given->columns,
                                     .ldx = x.length,
                                     .ldy = y.length},
                            .given = given,
                            .rows = rows};
  if (x_count) convert(WIDEN, given->half_type, x, (uint16_t *)given->x, floats);
  if (!scalar_is_zero(WEFT_F32, given->beta))
    convert(WIDEN, given->half_type, y, given->y_in ? (uint16_t *)given->y_in : given->y, wide->work.y);
  return WEFT_OK;
}

void product_narrow(widened_product *wide) {
  const product *given = wide->given;
  convert(NARROW, given->half_type, runs_of(given, wide->rows, given->ldy), given->y, wide->work.y);
  free(wide->work.x ? (void *)wide->work.x : wide->work.y);
}
