/* What each pass does to the vectors. u.v is the sum of conj(u) v, and D is Jacobi's inverse diagonal, or 1.
 * The loads come first in each loop, so that a GPU has them all in flight at once. */

/* One thread's part of a sweep: `count` packs, from `first` on and `step` apart. */
typedef struct {
  int64_t first;
  int step, count;
  int group; /* of the sums */
} share;

#define EACH(i, mine)                                                                                        \
  NOT_UNROLLED for (int64_t i = (mine).first, left = (mine).count; left > 0; left--, (i) += (mine).step)

/* What a sweep goes through: packs, or else rows. */
PASS_FUNCTION int64_t sweep_length(const solver_pass *pass) {
  return pass->kind == PASS_INVERT_DIAGONAL || pass->kind == PASS_EXACT_RESIDUAL ? pass->matrix.rows
                                                                                 : pass->vectors.packs;
}

/* How many of the pass's sums a group makes, from sum group * GROUP_SUMS on. */
PASS_FUNCTION int sums_of_group(const solver_pass *pass, int group) {
  const int left = pass->to.sum_count - group * GROUP_SUMS;
  return pass->kind == PASS_GMRES_PROJECT && left > GROUP_SUMS ? GROUP_SUMS : left;
}

PASS_FUNCTION pack load_diagonal(const pass_vectors *v, int64_t i) {
  return v->inverse_diagonal ? load(v->inverse_diagonal, i) : zeros();
}

PASS_FUNCTION pack jacobi(const pass_vectors *v, pack d, pack x) {
  return v->inverse_diagonal ? product_of(d, x) : x;
}

/* x = q = 0, and the padding of every vector: it lies in the last two tiles. */
PASS_FUNCTION void clear(const pass_vectors *v, share mine) {
  EACH(i, mine) {
    store(v->x, i, zeros());
    store(v->q, i, zeros());
    for (int k = 1; k < v->count && i >= v->packs - 2 * TILE_PACKS; k++)
      store(v->x + k * v->stride, i, zeros());
  }
}

/* D = 1 / the diagonal, whose duplicates add. A zero stays zero, and is counted. */
PASS_FUNCTION void invert_diagonal(const pass_csr *a, real *inverse, share mine, wide *sums) {
  const real *values = (const real *)a->values;
  EACH(row, mine) {
    wide entry = wide_of(0, 0);
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++)
      if (a->columns[k] == row)
        entry = plus(entry, wide_of(values[k * PARTS], values[k * PARTS + IMAGINARY]));
    if (magnitude(entry) == 0)
      sums[MIDDLING_SQUARES].re++;
    else
      entry = quotient(wide_of(1, 0), entry);
    inverse[row * PARTS + IMAGINARY] = (real)entry.im;
    inverse[row * PARTS] = (real)entry.re;
  }
}

/* e = x, with each part scaled by a number from -1 to 1 that follows no pattern. The terms of A e are as
 * large as those of A x, but do not cancel. */
PASS_FUNCTION void scramble(const pass_vectors *v, share mine) {
  EACH(i, mine) {
    pack x = load(v->x, i);
    for (int k = 0; k < PACK_PARTS; k++) {
      uint32_t bits = ((uint32_t)i * PACK_PARTS + (uint32_t)k + 1) * 0x9e3779b1U;
      bits = (bits ^ bits >> 15) * 0x85ebca6bU;
      x.part[k] *= (real)(int32_t)(bits ^ bits >> 13) * (real)0x1p-31;
    }
    store(v->e, i, x);
  }
}

PASS_FUNCTION void squares(const char *u, share mine, wide *sums) {
  EACH(i, mine) { add_squares(sums, load(u, i)); }
}

/* A sum, and the rounding errors that it has made. */
typedef struct {
  double sum, error;
} twofold;

PASS_FUNCTION void add_product_exactly(twofold *t, double a, double b) {
  const double term = a * b, sum = t->sum + term, taken = sum - t->sum;
  t->error += fma(a, b, -term) + ((t->sum - (sum - taken)) + (term - taken));
  t->sum = sum;
}

/* r = b - A x, as if in twice the precision of a double; the squares of r. */
PASS_FUNCTION void exact_residual(const pass_csr *a, const pass_vectors *v, share mine, wide *sums) {
  const real *values = (const real *)a->values, *x = (const real *)v->x, *b = (const real *)v->b;
  EACH(row, mine) {
    pack r = zeros();
    for (int part = 0; part < PARTS; part++) {
      twofold t = {0, 0};
      NOT_UNROLLED for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
        const real *entry = values + k * PARTS, *of_x = x + (int64_t)a->columns[k] * PARTS;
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

/* r = b - q; the squares of r. */
PASS_FUNCTION void residual(const pass_vectors *v, share mine, wide *sums) {
  EACH(i, mine) {
    const pack b = load(v->b, i), q = load(v->q, i);
    pack r;
    for (int k = 0; k < PACK_PARTS; k++) r.part[k] = b.part[k] - q.part[k];
    store(v->r, i, r);
    add_squares(sums, r);
  }
}

/* shadow = r = r / unit; e = p = q = 0. */
PASS_FUNCTION void start(const pass_vectors *v, double unit, share mine) {
  EACH(i, mine) {
    const pack r = scaled(1 / unit, load(v->r, i));
    store(v->r, i, r);
    if (v->shadow) store(v->shadow, i, r);
    if (!v->p) continue;
    store(v->e, i, zeros());
    store(v->p, i, zeros());
    store(v->q, i, zeros());
  }
}

/* best = x, if it is to be kept; x += unit u. */
PASS_FUNCTION void finish(const solver_pass *pass, share mine) {
  const pass_vectors *v = &pass->vectors;
  EACH(i, mine) {
    const pack x = load(v->x, i), u = load(pass->u, i);
    if (pass->keeps_x) store(v->best, i, x);
    store(v->x, i, plus_times(x, wide_of(pass->unit, 0), u));
  }
}

/* u.u and u.v */
PASS_FUNCTION void dots(const solver_pass *pass, share mine, wide *sums) {
  EACH(i, mine) {
    const pack u = load(pass->u, i), v = load(pass->v, i);
    add_dot(&sums[0], u, u);
    add_dot(&sums[1], u, v);
  }
}

/* The real parts of p.q and of the products of r and q: plain, and weighted by D, which is real for CG. */
PASS_FUNCTION void cg_dots(const pass_vectors *v, bool with_jacobi, share mine, wide *sums) {
  EACH(i, mine) {
    const pack p = load(v->p, i), q = load(v->q, i), r = load(v->r, i);
    const pack d = with_jacobi ? load(v->inverse_diagonal, i) : zeros();
    for (int k = 0; k < PACK_PARTS; k++) {
      const double rk = r.part[k], qk = q.part[k], products[] = {rk * rk, rk * qk, qk * qk};
      sums[CG_PQ].re += p.part[k] * qk;
      for (int j = 0; j < 3; j++) {
        sums[CG_RR + j].re += products[j];
        if (with_jacobi) sums[CG_RDR + j].re += d.part[k - k % PARTS] * products[j];
      }
    }
  }
}

/* e += alpha p; r -= alpha q; p = D r + beta p, unless that turn is left for later. */
PASS_FUNCTION void cg_update(const pass_vectors *v, bool with_jacobi, const round_state *s, share mine) {
  const wide alpha = s->alpha, beta = s->beta;
  const bool turns = !s->turn_is_due;
  EACH(i, mine) {
    const pack d = with_jacobi ? load(v->inverse_diagonal, i) : zeros();
    const pack p = load(v->p, i), e = load_cold(v->e, i);
    const pack r = plus_times(load(v->r, i), negated(alpha), load_cold(v->q, i));
    store_cold(v->e, i, plus_times(e, alpha, p));
    store(v->r, i, r);
    if (turns) store(v->p, i, plus_times(with_jacobi ? product_of(d, r) : r, beta, p));
  }
}

/* e += alpha p; p = z + beta p. */
PASS_FUNCTION void cg_direction(const pass_vectors *v, wide alpha, wide beta, share mine) {
  EACH(i, mine) {
    const pack z = load(v->z, i), p = load(v->p, i), e = load(v->e, i);
    store(v->e, i, plus_times(e, alpha, p));
    store(v->p, i, plus_times(z, beta, p));
  }
}

/* r -= alpha q; z = D r. */
PASS_FUNCTION void step_residual(const pass_vectors *v, wide alpha, share mine) {
  EACH(i, mine) {
    const pack d = load_diagonal(v, i), r = plus_times(load(v->r, i), negated(alpha), load(v->q, i));
    store(v->r, i, r);
    if (v->inverse_diagonal) store(v->z, i, product_of(d, r));
  }
}

/* e += alpha y + omega z; r -= omega t; r.r and r.shadow. */
PASS_FUNCTION void bicgstab_residual(const pass_vectors *v, wide alpha, wide omega, share mine, wide *sums) {
  EACH(i, mine) {
    const pack e = plus_times(plus_times(load(v->e, i), alpha, load(v->y, i)), omega, load(v->z, i));
    const pack r = plus_times(load(v->r, i), negated(omega), load(v->t, i)), shadow = load(v->shadow, i);
    store(v->e, i, e);
    store(v->r, i, r);
    add_dot(&sums[0], r, r);
    add_dot(&sums[1], r, shadow);
  }
}

/* p = r + beta (p - omega q); y = D p. */
PASS_FUNCTION void bicgstab_direction(const pass_vectors *v, wide beta, wide omega, share mine) {
  EACH(i, mine) {
    const pack d = load_diagonal(v, i), r = load(v->r, i);
    const pack p = plus_times(r, beta, plus_times(load(v->p, i), negated(omega), load(v->q, i)));
    store(v->p, i, p);
    if (v->inverse_diagonal) store(v->y, i, product_of(d, p));
  }
}

PASS_FUNCTION char *basis_vector(const pass_vectors *v, int j) { return v->basis + j * v->stride; }

/* V[j].V[column], for this group of the j below `column`. The last one fills up the group. */
PASS_FUNCTION void gmres_project(const pass_vectors *v, int column, share mine, wide *sums) {
  EACH(i, mine) {
    const pack w = load(basis_vector(v, column), i);
    for (int k = 0; k < GROUP_SUMS; k++) {
      const int j = mine.group * GROUP_SUMS + k;
      add_dot(&sums[k], load(basis_vector(v, j < column ? j : column - 1), i), w);
    }
  }
}

/* The sum of weights[j] V[j]. */
PASS_FUNCTION pack combination(const pass_vectors *v, const wide *weights, int count, int64_t i) {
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

/* V[column] -= the sum of projections[j] V[j]; its square. */
PASS_FUNCTION void gmres_subtract(const pass_vectors *v, const wide *projections, int column, share mine,
                                  wide *sums) {
  char *to = basis_vector(v, column);
  EACH(i, mine) {
    const pack before = load(to, i);
    const pack w = plus_times(before, wide_of(-1, 0), combination(v, projections, column, i));
    store(to, i, w);
    add_dot(&sums[0], w, w);
  }
}

/* V[column] *= factor; z = D V[column]. A vector of zeros ends the round, and is left as it is. */
PASS_FUNCTION void gmres_normalise(const pass_vectors *v, double factor, int column, share mine) {
  char *to = basis_vector(v, column);
  if (!is_finite(factor)) return;
  EACH(i, mine) {
    const pack d = load_diagonal(v, i), w = scaled(factor, load(to, i));
    store(to, i, w);
    if (v->inverse_diagonal) store(v->z, i, product_of(d, w));
  }
}

/* e = D times the sum of weights[j] V[j]. */
PASS_FUNCTION void gmres_combine(const pass_vectors *v, const wide *weights, int count, share mine) {
  EACH(i, mine) {
    const pack sum = combination(v, weights, count, i);
    store(v->e, i, jacobi(v, load_diagonal(v, i), sum));
  }
}

/* Adds to `sums`, of which there are MOST_SUMS. */
PASS_FUNCTION void sweep(const solver_pass *pass, const round_state *s, const wide *totals, share mine,
                         wide *sums) {
  const pass_vectors *v = &pass->vectors;
  switch (pass->kind) {
  case PASS_CLEAR: clear(v, mine); break;
  case PASS_INVERT_DIAGONAL: invert_diagonal(&pass->matrix, (real *)v->inverse_diagonal, mine, sums); break;
  case PASS_SCRAMBLE: scramble(v, mine); break;
  case PASS_SQUARES: squares(v->q, mine, sums); break;
  case PASS_EXACT_RESIDUAL: exact_residual(&pass->matrix, v, mine, sums); break;
  case PASS_RESIDUAL: residual(v, mine, sums); break;
  case PASS_START: start(v, pass->unit, mine); break;
  case PASS_FINISH: finish(pass, mine); break;
  case PASS_DOTS: dots(pass, mine, sums); break;
  case PASS_CG_DOTS: /* CG has loops of its own for Jacobi, which spares the others registers */
    if (v->inverse_diagonal)
      cg_dots(v, true, mine, sums);
    else
      cg_dots(v, false, mine, sums);
    break;
  case PASS_CG_UPDATE:
    if (v->inverse_diagonal)
      cg_update(v, true, s, mine);
    else
      cg_update(v, false, s, mine);
    break;
  case PASS_CG_DIRECTION: cg_direction(v, s->alpha, s->beta, mine); break;
  case PASS_CG_RESIDUAL:
  case PASS_BICGSTAB_HALF: step_residual(v, s->alpha, mine); break;
  case PASS_BICGSTAB_RESIDUAL: bicgstab_residual(v, s->alpha, s->omega, mine, sums); break;
  case PASS_BICGSTAB_DIRECTION: bicgstab_direction(v, s->beta, s->omega, mine); break;
  case PASS_GMRES_PROJECT: gmres_project(v, pass->column, mine, sums); break;
  case PASS_GMRES_SUBTRACT:
  case PASS_GMRES_SUBTRACT_AGAIN: gmres_subtract(v, totals, pass->column, mine, sums); break;
  case PASS_GMRES_NORMALISE: gmres_normalise(v, s->alpha.re, pass->column, mine); break;
  case PASS_GMRES_COMBINE: gmres_combine(v, pass->gmres.right_side, (int)s->iterations, mine); break;
  default: break;
  }
}
