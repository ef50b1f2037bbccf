/* Arithmetic on sums and on packs, in what C and CUDA C++ have in common.
 *
 * A back end includes this, pass_decisions.inc and pass_sweeps.inc once for each precision, having defined:
 *   PASS_FUNCTION   what a function is declared with
 *   NOT_UNROLLED    what goes before a loop that should stay one
 *   real, PARTS     the type of a value's parts, and how many it has
 *   pack            a struct of `real part[PACK_BYTES / sizeof(real)]`
 *   load(vector, i), store(vector, i, pack)   which may share out a tile among its packs in any way
 *   load_cold, store_cold                     the same for what is not worth keeping in a cache */
#include <float.h>
#include <math.h>

#include "base/passes.h"

enum { PACK_PARTS = PACK_BYTES / sizeof(real), IS_COMPLEX = PARTS == 2, IMAGINARY = PARTS - 1 };

#define REAL_EPSILON (sizeof(real) == sizeof(float) ? (double)FLT_EPSILON : DBL_EPSILON)

/* In a real precision the compiler then drops every imaginary part. */
PASS_FUNCTION wide wide_of(double re, double im) {
  const wide made = {re, IS_COMPLEX ? im : 0};
  return made;
}

PASS_FUNCTION wide plus(wide a, wide b) { return wide_of(a.re + b.re, a.im + b.im); }
PASS_FUNCTION wide negated(wide a) { return wide_of(-a.re, -a.im); }
PASS_FUNCTION wide conjugated(wide a) { return wide_of(a.re, -a.im); }
PASS_FUNCTION wide divided(wide a, double by) { return wide_of(a.re / by, a.im / by); }
PASS_FUNCTION double magnitude(wide a) { return IS_COMPLEX ? hypot(a.re, a.im) : fabs(a.re); }
PASS_FUNCTION bool is_finite(double a) { return fabs(a) <= DBL_MAX; }

PASS_FUNCTION wide times(wide a, wide b) {
  return wide_of(IS_COMPLEX ? a.re * b.re - a.im * b.im : a.re * b.re, a.re * b.im + a.im * b.re);
}

PASS_FUNCTION wide quotient(wide a, wide b) {
  if (!IS_COMPLEX) return divided(a, b.re);
  const double size = magnitude(b);
  return divided(times(a, divided(conjugated(b), size)), size);
}

PASS_FUNCTION pack zeros() {
  const pack made = {{0}};
  return made;
}

/* Entry by entry. */
PASS_FUNCTION pack product_of(pack a, pack b) {
  pack made;
  for (int k = 0; k < PACK_PARTS; k += PARTS) {
    made.part[k] = a.part[k] * b.part[k];
    if (IS_COMPLEX) {
      made.part[k] -= a.part[k + IMAGINARY] * b.part[k + IMAGINARY];
      made.part[k + IMAGINARY] = a.part[k] * b.part[k + IMAGINARY] + a.part[k + IMAGINARY] * b.part[k];
    }
  }
  return made;
}

PASS_FUNCTION pack scaled(double factor, pack x) {
  for (int k = 0; k < PACK_PARTS; k++) x.part[k] *= (real)factor;
  return x;
}

/* y + factor x */
PASS_FUNCTION pack plus_times(pack y, wide factor, pack x) {
  pack spread;
  for (int k = 0; k < PACK_PARTS; k++) spread.part[k] = (real)(k % PARTS ? factor.im : factor.re);
  const pack term = product_of(spread, x);
  for (int k = 0; k < PACK_PARTS; k++) y.part[k] += term.part[k];
  return y;
}

/* Adds the sum of conj(a) b. */
PASS_FUNCTION void add_dot(wide *sum, pack a, pack b) {
  wide terms[PACK_PARTS / PARTS];
  for (int k = 0; k < PACK_PARTS; k += PARTS)
    terms[k / PARTS] =
        times(wide_of(a.part[k], -a.part[k + IMAGINARY]), wide_of(b.part[k], b.part[k + IMAGINARY]));
  for (int k = 1; k < PACK_PARTS / PARTS; k++) terms[0] = plus(terms[0], terms[k]);
  *sum = plus(*sum, terms[0]);
}

/* A norm that overflows or vanishes only if its value does, after Blue: the squares of large, middling and
 * small parts go to three sums, the outer two scaled. */
#define LARGE_PART 0x1p486
#define SMALL_PART 0x1p-511
#define NORM_SCALE 0x1p537

PASS_FUNCTION void add_squares(wide sums[NORM_SUMS], pack x) {
  for (int k = 0; k < PACK_PARTS; k++) {
    const double size = fabs((double)x.part[k]);
    const bool large = size > LARGE_PART, small = size < SMALL_PART;
    const double root = size * (large ? 1 / NORM_SCALE : small ? NORM_SCALE : 1), square = root * root;
    sums[LARGE_SQUARES].re += large ? square : 0;
    sums[MIDDLING_SQUARES].re += large || small ? 0 : square;
    sums[SMALL_SQUARES].re += small ? square : 0;
  }
}

PASS_FUNCTION double norm_of_squares(const wide sums[NORM_SUMS]) {
  return hypot(hypot(sqrt(sums[LARGE_SQUARES].re) * NORM_SCALE, sqrt(sums[MIDDLING_SQUARES].re)),
               sqrt(sums[SMALL_SQUARES].re) / NORM_SCALE);
}
