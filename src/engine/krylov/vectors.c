#include "krylov/state.h"

typedef struct {
  sweep_frame frame;
  char *x, *b, *best, *e, *r, *q;
  const char *u, *w;
  int64_t vector_bytes;
  int vectors;
  bool keeps_x;
  double unit, target;
  csr_matrix a;
} arguments;

enum { LARGE_SQUARES, MIDDLING_SQUARES, SMALL_SQUARES, NORM_SUMS };

#ifdef PRECISION
/* A norm that overflows or vanishes only if its value does, after Blue: the squares of large, middling and
 * small parts go to three sums, the outer two scaled. */
#define LARGE_PART 0x1p486
#define SMALL_PART 0x1p-511
#define NORM_SCALE 0x1p537

SWEEP_FUNCTION void add_squares(number64 sums[NORM_SUMS], pack x) {
  for (int k = 0; k < PACK_PARTS; k++) {
    const double size = fabs((double)x.part[k]);
    const bool large = size > LARGE_PART, small = size < SMALL_PART;
    const double root = size * (large ? 1 / NORM_SCALE : small ? NORM_SCALE : 1), square = root * root;
    sums[LARGE_SQUARES].re += large ? square : 0;
    sums[MIDDLING_SQUARES].re += large || small ? 0 : square;
    sums[SMALL_SQUARES].re += small ? square : 0;
  }
}

SWEEP_FUNCTION double norm_of_squares(const number64 sums[NORM_SUMS]) {
  return hypot(hypot(sqrt(sums[LARGE_SQUARES].re) * NORM_SCALE, sqrt(sums[MIDDLING_SQUARES].re)),
               sqrt(sums[SMALL_SQUARES].re) / NORM_SCALE);
}

/* The padding lies in the last two sheets. */
SWEEP(clear) {
  EACH(i, mine) {
    store(v->x, i, zeros());
    store(v->q, i, zeros());
    for (int k = 1; k < v->vectors && i >= v->frame.length - 2 * (int64_t)SHEET_PACKS; k++)
      store(v->x + k * v->vector_bytes, i, zeros());
  }
}

DECISION(begin_cycle) {
  for (int k = 0; k < SCALARS; k++) s->scalar[k].re = s->scalar[k].im = 0;
  s->phase = 0;
  s->target = v->target;
  s->iterations = -1;
  s->ending = CYCLE_GOES_ON;
  return true;
}

SWEEP(start) {
  EACH(i, mine) {
    store(v->r, i, scaled(1 / v->unit, load(v->r, i)));
    store(v->e, i, zeros());
  }
}

SWEEP(finish) {
  EACH(i, mine) {
    const pack x = load(v->x, i), u = load(v->u, i);
    if (v->keeps_x) store(v->best, i, x);
    store(v->x, i, plus_times(x, number_of(v->unit, 0), u));
  }
}

SWEEP(dots) {
  EACH(i, mine) {
    const pack u = load(v->u, i), w = load(v->w, i);
    add_dot(&sums[0], u, u);
    add_dot(&sums[1], u, w);
  }
}

/* e = x, with each part scaled by a number from -1 to 1 that follows no pattern. The terms of A e are as
 * large as those of A x, but do not cancel. */
SWEEP(scramble) {
  EACH(i, mine) {
    pack x = load(v->x, i);
    for (int k = 0; k < PACK_PARTS; k++) x.part[k] *= noise_at(i * PACK_PARTS + k);
    store(v->e, i, x);
  }
}

SWEEP(squares_of_q) {
  EACH(i, mine) { add_squares(sums, load(v->q, i)); }
}

DECISION(take_terms) {
  s->terms = v->frame.from.sum_count ? norm_of_squares(totals) : 0;
  return true;
}

/* r = b - q; the squares of r. */
SWEEP(residual) {
  EACH(i, mine) {
    const pack b = load(v->b, i), q = load(v->q, i);
    pack r;
    for (int k = 0; k < PACK_PARTS; k++) r.part[k] = b.part[k] - q.part[k];
    store(v->r, i, r);
    add_squares(sums, r);
  }
}

/* A sum, and the rounding errors that it has made. */
typedef struct {
  double sum, error;
} twofold;

SWEEP_FUNCTION void add_product_exactly(twofold *t, double a, double b) {
  const double term = a * b, sum = t->sum + term, taken = sum - t->sum;
  t->error += fma(a, b, -term) + ((t->sum - (sum - taken)) + (term - taken));
  t->sum = sum;
}

/* r = b - A x, as if in twice the precision of a double; the squares of r. */
SWEEP(exact_residual) {
  const real *values = (const real *)v->a.values, *x = (const real *)v->x, *b = (const real *)v->b;
  EACH(row, mine) {
    pack r = zeros();
    for (int part = 0; part < PARTS; part++) {
      twofold t = {0, 0};
      NOT_UNROLLED EACH_ENTRY (k, &v->a, row) {
        const real *entry = values + k * PARTS, *of_x = x + (int64_t)column_at(&v->a, k) * PARTS;
        add_product_exactly(&t, -entry[0], of_x[part]);
        if (IS_COMPLEX)
          add_product_exactly(&t, part ? -entry[IMAGINARY] : entry[IMAGINARY], of_x[IMAGINARY - part]);
      }
      add_product_exactly(&t, 1, b[row * PARTS + part]);
      ((real *)v->r)[row * PARTS + part] = r.part[part] = (real)(t.sum + t.error);
    }
    add_squares(sums, r);
  }
}

DECISION(take_norm) {
  s->residual = norm_of_squares(totals);
  return false;
}

SWEEP_FUNCTION void add_correction(const arguments *v, int64_t row) {
  set_element(v->best, row, plus(element(v->x, row), times(number_of(v->unit, 0), element(v->e, row))));
}
#endif

PLAIN_SWEEP(vectors, vectors_clear, 0, krylov_state, clear)
DECIDING_SWEEP(vectors, vectors_start, 0, krylov_state, begin_cycle, start)
PLAIN_SWEEP(vectors, vectors_finish, 0, krylov_state, finish)
PLAIN_SWEEP(vectors, vectors_dots, 2, krylov_state, dots)
PLAIN_SWEEP(vectors, vectors_scramble, 0, krylov_state, scramble)
PLAIN_SWEEP(vectors, vectors_terms, NORM_SUMS, krylov_state, squares_of_q)
DECIDING_SWEEP(vectors, vectors_residual, NORM_SUMS, krylov_state, take_terms, residual)
PLAIN_SWEEP(vectors, vectors_exact_residual, NORM_SUMS, krylov_state, exact_residual)
DECIDING_SWEEP(vectors, vectors_norm, 0, krylov_state, take_norm, no_sweep)
ROW_SWEEP(vectors, vectors_iterate, add_correction)

#ifndef PRECISION
#include "krylov/vectors.h"

static arguments arguments_of(const solving *s) {
  return (arguments){.x = vector_of(s, VECTOR_X),
                     .b = vector_of(s, VECTOR_B),
                     .best = vector_of(s, VECTOR_BEST),
                     .e = vector_of(s, VECTOR_E),
                     .r = vector_of(s, VECTOR_R),
                     .q = vector_of(s, VECTOR_Q),
                     .vector_bytes = s->solver->vector_bytes,
                     .vectors = s->solver->vectors};
}

weft_status queue_clear(solving *s) {
  arguments v = arguments_of(s);
  return QUEUE(s, vectors_clear, v, 0);
}

weft_status queue_start(solving *s, double unit, double target) {
  arguments v = arguments_of(s);
  v.unit = unit;
  v.target = target;
  return QUEUE(s, vectors_start, v, 0);
}

weft_status queue_finish(solving *s, double unit, const char *u, bool keeps_x) {
  arguments v = arguments_of(s);
  v.unit = unit;
  v.u = u;
  v.keeps_x = keeps_x;
  return QUEUE(s, vectors_finish, v, 0);
}

weft_status write_iterate(const solving *s, double unit, void *to) {
  const weft_solver *solver = s->solver;
  const size_t bytes = (size_t)solver->rows * weft_type_size(solver->type);
  arguments v = arguments_of(s);
  arena scratch;
  v.unit = unit;
  TRY(arena_open(s->engine, &scratch));
  weft_status status = TAKE(&scratch, v.best, bytes);
  if (status == WEFT_OK)
    status = sweep_rows(s->engine, &vectors_iterate, solver->type, solver->rows, &v.frame);
  if (status == WEFT_OK) status = engine_transfer(s->engine, to, v.best, bytes);
  return arena_close(&scratch, status);
}

weft_status queue_dots(solving *s, const char *u, const char *w) {
  arguments v = {.u = u, .w = w};
  return QUEUE(s, vectors_dots, v, .sums = 2, .backwards = true);
}

static weft_status read_norm(solving *s, krylov_state *state) {
  arguments v = {0};
  TRY(QUEUE(s, vectors_norm, v, .only_decides = true));
  return read_state(s, state);
}

weft_status measure_b(solving *s, krylov_state *state) {
  arguments v = arguments_of(s);
  TRY(QUEUE(s, vectors_residual, v, .sums = NORM_SUMS));
  return read_norm(s, state);
}

weft_status measure_residual(solving *s, krylov_state *state) {
  arguments v = arguments_of(s);
  TRY(QUEUE(s, vectors_scramble, v, 0));
  TRY(queue_multiply(s, v.e, v.q));
  TRY(QUEUE(s, vectors_terms, v, .sums = NORM_SUMS));
  TRY(queue_multiply(s, v.x, v.q));
  return measure_b(s, state);
}

weft_status measure_exact_residual(solving *s, const csr_matrix *a, krylov_state *state) {
  arguments v = arguments_of(s);
  v.a = *a;
  TRY(QUEUE(s, vectors_exact_residual, v, .sums = NORM_SUMS, .by_rows = true));
  return read_norm(s, state);
}
#endif
