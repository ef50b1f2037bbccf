#include "preconditioners/smoother.h"

#include <math.h>

#include "base/arena.h"
#include "matrix/encodings.h"
#include "matrix/operator.h"
#include "matrix/sorted.h"

/* The power method, measured by the largest entry, which soon shows even a mode that lives on a few rows. */
enum { POWER_STEPS = 10, MEASURED_STEPS = 4 };
#define RADIUS_MARGIN 1.1

static weft_status encode_as(arena *scratch, const csr_matrix *a, weft_type type, weft_matrix **made) {
  input_matrix input = input_of(a);
  if (type != a->type) {
    void *values = NULL;
    TRY(arena_take(scratch, (size_t)a->nnz * weft_type_size(type), &values));
    TRY(convert_values(scratch->engine, values, type, a->values, a->type, a->nnz));
    input.values = values;
    input.type = type;
  }
  return matrix_create(scratch->engine, &input, &(weft_matrix_options){0}, made);
}

weft_status matrix_of_copy(weft_engine *engine, const csr_matrix *a, weft_type type, weft_matrix **made) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, encode_as(&scratch, a, type, made));
}

static weft_status estimate(arena *scratch, smoother *self) {
  weft_engine *engine = scratch->engine;
  const block_inverse *b = &self->inverse;
  unsigned long long *most = NULL;
  void *x = NULL, *ax = NULL;
  double largest[2];
  TRY(arena_take(scratch, (size_t)b->rows * weft_type_size(b->type), &x));
  TRY(arena_take(scratch, (size_t)b->rows * weft_type_size(b->type), &ax));
  TRY(TAKE_FILLED(scratch, most, 2, 0));
  TRY(fill_with_noise(engine, b->type, b->rows, x));
  for (int left = POWER_STEPS - 1; left >= 0; left--) {
    TRY(matrix_multiply(engine, self->a, 1, x, NULL, ax));
    TRY(blocks_apply(engine, b,
                     (block_step){.weight = 0.5,
                                  .r = ax,
                                  .x = x,
                                  .most = left == MEASURED_STEPS ? most
                                          : left                 ? NULL
                                                                 : most + 1}));
  }
  TRY(engine_transfer(engine, largest, most, sizeof largest));
  self->radius = RADIUS_MARGIN * fmax(2 * pow(largest[1] / largest[0], 1.0 / MEASURED_STEPS), 1);
  return WEFT_OK;
}

weft_status smoother_estimate(weft_engine *engine, smoother *self) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, estimate(&scratch, self));
}

/* Large and small weights take turns, so that no part of the error grows much on the way. */
void smoother_weigh_as_chebyshev(smoother *self, int steps, double share) {
  self->steps = steps;
  for (int i = 0; i < steps; i++) {
    const int root = i % 2 ? steps - 1 - i / 2 : i / 2;
    self->weights[i] = 2 / (self->radius * (1 + share + (1 - share) * cos(M_PI * (root + 0.5) / steps)));
  }
}

void smoother_weigh_evenly(smoother *self, int steps, double weight) {
  self->steps = steps;
  for (int i = 0; i < steps; i++) self->weights[i] = weight;
}

weft_status smooth(weft_engine *engine, const smoother *self, smoothing on) {
  for (int i = 0; i < self->steps; i++) {
    block_step step = {.weight = self->weights[i], .r = on.r, .x = on.x, .adds = i || !on.from_zero};
    if (step.adds) {
      TRY(matrix_multiply(engine, self->a, -1, on.x, on.b, on.r));
    } else {
      step.r = step.narrowed = on.b;
      step.wide_r = on.wide_b;
    }
    if (i == self->steps - 1) step.wide_x = on.wide_x;
    TRY(blocks_apply(engine, &self->inverse, step));
  }
  return WEFT_OK;
}
