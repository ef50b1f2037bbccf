/* Restarted GMRES, preconditioned on the right. u.v is the sum of conj(u) v, V is the basis, and D is a
 * diagonal preconditioner, or 1.
 *
 *   V[j + 1] = A M V[j], made orthonormal to the earlier ones;   e = M V y, for the y with the least residual
 *
 * Classical Gram-Schmidt, done twice, is as orthogonal as the modified kind and takes the same few launches
 * however long the basis is. It reads the basis four times. */
#include "krylov/state.h"

typedef struct {
  number64 *right_side; /* rotated; in the end, y */
  number64 *cosines, *sines;
  number64 *projections, *corrections; /* which add up to the new column of the Hessenberg matrix */
  number64 *triangle;                  /* column j begins at j (j + 1) / 2 */
} least_squares;

typedef struct {
  sweep_frame frame;
  char *basis, *e, *z;
  const char *d;
  int64_t vector_bytes;
  int column; /* of the basis: the vector being made */
  least_squares problem;
} arguments;

enum { GROUP_SUMS = 4 };

#ifdef PRECISION
enum { FACTOR };

SWEEP_FUNCTION char *basis_vector(const arguments *v, int j) { return v->basis + j * v->vector_bytes; }

DECISION(unless_ended) { return goes_on(s); }

/* V[j].V[column], for this group of the j below `column`. The last one fills up the group. */
SWEEP(project) {
  const int column = v->column;
  EACH(i, mine) {
    const pack w = load(basis_vector(v, column), i);
    for (int k = 0; k < GROUP_SUMS; k++) {
      const int j = mine.group * GROUP_SUMS + k;
      add_dot(&sums[k], load(basis_vector(v, j < column ? j : column - 1), i), w);
    }
  }
}

/* The sum of weights[j] V[j]. */
SWEEP_FUNCTION pack combination(const arguments *v, const number64 *weights, int count, int64_t i) {
  enum { AT_ONCE = 4 / PARTS };
  pack sum = zeros();
  int j = 0;
  NOT_UNROLLED for (; j + AT_ONCE <= count; j += AT_ONCE) {
    pack loaded[AT_ONCE];
    for (int k = 0; k < AT_ONCE; k++) loaded[k] = load(basis_vector(v, j + k), i);
    for (int k = 0; k < AT_ONCE; k++) sum = plus_times(sum, weights[j + k], loaded[k]);
  }
  NOT_UNROLLED for (; j < count; j++) sum = plus_times(sum, weights[j], load(basis_vector(v, j), i));
  return sum;
}

SWEEP_FUNCTION bool note(const arguments *v, const krylov_state *s, const number64 *totals, number64 *kept) {
  for (int j = 0; kept && goes_on(s) && j < v->column; j++) kept[j] = totals[j];
  return goes_on(s);
}

DECISION(note_projections) { return note(v, s, totals, keeper ? v->problem.projections : NULL); }
DECISION(note_corrections) { return note(v, s, totals, keeper ? v->problem.corrections : NULL); }

/* V[column] -= the sum of totals[j] V[j]; its square. */
SWEEP(subtract) {
  char *to = basis_vector(v, v->column);
  EACH(i, mine) {
    const pack before = load(to, i);
    const pack w = plus_times(before, number_of(-1, 0), combination(v, totals, v->column, i));
    store(to, i, w);
    add_dot(&sums[0], w, w);
  }
}

SWEEP_FUNCTION number64 *triangle_column(const least_squares *problem, int j) {
  return problem->triangle + j * (j + 1) / 2;
}

/* Brings the Hessenberg matrix's column j, whose last entry is `below`, into the triangle. Rotation i is
 * [conj(cosine) sine; -sine cosine] on rows i and i + 1; its sine, and the triangle's diagonal, are real. */
SWEEP_FUNCTION void rotate(const least_squares *problem, int j, double below, krylov_state *s) {
  number64 *column = triangle_column(problem, j);
  number64 upper = plus(problem->projections[0], problem->corrections[0]);
  double largest = fmax(below, magnitude(upper));
  for (int i = 0; i < j; i++) {
    const number64 lower = plus(problem->projections[i + 1], problem->corrections[i + 1]);
    const number64 cosine = problem->cosines[i], sine = problem->sines[i];
    column[i] = plus(times(conjugated(cosine), upper), times(sine, lower));
    upper = plus(times(negated(sine), upper), times(cosine, lower));
    largest = fmax(largest, fmax(fabs(lower.re), fabs(lower.im)));
  }
  const double diagonal = hypot(magnitude(upper), below), noise = REAL_EPSILON * largest;
  end_if(s, !is_finite(diagonal), CYCLE_NOT_FINITE);
  end_if(s, diagonal <= noise, CYCLE_BROKE_DOWN);
  if (!goes_on(s)) return;

  const number64 cosine = divided(upper, diagonal), sine = number_of(below / diagonal, 0);
  const number64 side = problem->right_side[j], rest = times(negated(sine), side);
  column[j] = number_of(diagonal, 0);
  problem->cosines[j] = cosine;
  problem->sines[j] = sine;
  problem->right_side[j] = times(conjugated(cosine), side);
  problem->right_side[j + 1] = rest;
  count_iteration(s, magnitude(rest));
  end_if(s, below <= noise, CYCLE_EXHAUSTED);
}

/* The other pieces sweep, as they cannot tell whether the cycle has ended here; so the keeper does too. */
DECISION(extend) {
  if (!goes_on(s)) return false;
  const double norm = sqrt(totals[0].re);
  s->scalar[FACTOR] = number_of(1 / norm, 0);
  if (keeper && v->column > 0) {
    rotate(&v->problem, v->column - 1, norm, s);
  } else if (keeper) {
    v->problem.right_side[0] = number_of(norm, 0);
    count_iteration(s, norm);
  }
  return true;
}

/* V[column] *= factor; z = D V[column]. A vector of zeros ends the cycle, and is left as it is. */
SWEEP(normalise) {
  char *to = basis_vector(v, v->column);
  const double factor = s->scalar[FACTOR].re;
  if (!is_finite(factor)) return;
  EACH(i, mine) {
    const pack d = load_diagonal(v->d, i), w = scaled(factor, load(to, i));
    store(to, i, w);
    if (v->d) store(v->z, i, product_of(d, w));
  }
}

DECISION(back_substitute) {
  const least_squares *problem = &v->problem;
  const int columns = (int)s->iterations;
  for (int i = columns - 1; i >= 0; i--) {
    number64 rest = problem->right_side[i];
    for (int j = i + 1; j < columns; j++)
      rest = plus(rest, negated(times(triangle_column(problem, j)[i], problem->right_side[j])));
    problem->right_side[i] = divided(rest, triangle_column(problem, i)[i].re);
  }
  return false;
}

DECISION(if_any) { return s->iterations > 0; }

/* e = D V y */
SWEEP(combine) {
  EACH(i, mine) {
    const pack sum = combination(v, v->problem.right_side, (int)s->iterations, i);
    store(v->e, i, v->d ? product_of(load(v->d, i), sum) : sum);
  }
}
#endif

DECIDING_SWEEP(gmres, gmres_project, GROUP_SUMS, krylov_state, unless_ended, project)
DECIDING_SWEEP(gmres, gmres_subtract, 0, krylov_state, note_projections, subtract)
DECIDING_SWEEP(gmres, gmres_subtract_again, 1, krylov_state, note_corrections, subtract)
DECIDING_SWEEP(gmres, gmres_normalise, 0, krylov_state, extend, normalise)
DECIDING_SWEEP(gmres, gmres_solve, 0, krylov_state, back_substitute, combine)
DECIDING_SWEEP(gmres, gmres_combine, 0, krylov_state, if_any, combine)

#ifndef PRECISION
#include "krylov/vectors.h"

/* r and q are the first two vectors of the basis. */
static method_room room(const weft_solver *solver) {
  const int m = solver->restart;
  return (method_room){
      .vectors = m - 1 + (solver->m != NULL), .sums = m, .numbers = 5 * m + 1 + m * (m + 1) / 2};
}

static arguments arguments_of(const solving *s) {
  const int m = s->solver->restart;
  least_squares problem = {.right_side = s->solver->numbers};
  problem.cosines = problem.right_side + m + 1;
  problem.sines = problem.cosines + m;
  problem.projections = problem.sines + m;
  problem.corrections = problem.projections + m;
  problem.triangle = problem.corrections + m;
  return (arguments){.basis = vector_of(s, VECTOR_R),
                     .e = vector_of(s, VECTOR_E),
                     .z = vector_of(s, VECTOR_R + m + 1),
                     .d = fused_diagonal(s->solver),
                     .vector_bytes = s->solver->vector_bytes,
                     .column = s->queued,
                     .problem = problem};
}

static weft_status begin(solving *s) {
  s->queued = 0;
  arguments v = arguments_of(s);
  TRY(queue_dots(s, v.basis, v.basis));
  return QUEUE(s, gmres_normalise, v, 0);
}

/* One multiply and five sweeps. */
static weft_status iterate(solving *s) {
  char *last = vector_of(s, VECTOR_R + s->queued++);
  arguments v = arguments_of(s);
  TRY(queue_precondition(s, last, v.z));
  TRY(queue_multiply(s, s->solver->m ? v.z : last, last + v.vector_bytes));
  TRY(QUEUE(s, gmres_project, v, .sums = v.column));
  TRY(QUEUE(s, gmres_subtract, v, 0));
  TRY(QUEUE(s, gmres_project, v, .sums = v.column));
  TRY(QUEUE(s, gmres_subtract_again, v, .sums = 1));
  return QUEUE(s, gmres_normalise, v, 0);
}

static weft_status correct(solving *s, const char **correction) {
  arguments v = arguments_of(s);
  TRY(QUEUE(s, gmres_solve, v, .only_decides = true));
  TRY(QUEUE(s, gmres_combine, v, 0));
  *correction = applies_m(s->solver) ? v.z : v.e;
  return queue_precondition(s, v.e, v.z);
}

const method gmres_method = {.multiplies = 1,
                             .sweeps = 5,
                             .moves = 76,
                             .restarts = true,
                             .room = room,
                             .begin = begin,
                             .iterate = iterate,
                             .correct = correct};
#endif
