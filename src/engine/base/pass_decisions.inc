/* What each pass works out before it sweeps. `totals` are the sums that the pass before it left. */

/* Less than this, beside the vectors that a product came from, is taken for zero. */
#define VANISHING (DBL_EPSILON * DBL_EPSILON)

PASS_FUNCTION void end_if(round_state *s, bool condition, round_ending ending) {
  if (condition && s->ending == ROUND_GOES_ON) s->ending = ending;
}

PASS_FUNCTION void count_iteration(round_state *s, double residual) {
  s->iterations++;
  s->residual = residual;
  end_if(s, !is_finite(residual), ROUND_NOT_FINITE);
  end_if(s, residual <= s->target && s->iterations > 0, ROUND_MET_TARGET);
}

PASS_FUNCTION void begin_round(const solver_pass *pass, round_state *s) {
  s->rho = s->alpha = s->beta = s->omega = wide_of(0, 0);
  s->target = pass->target;
  s->iterations = -1;
  s->ending = ROUND_GOES_ON;
  s->turn_is_due = false;
}

/* alpha = rho / p.q, where rho = r.z */
PASS_FUNCTION void cg_step_length(round_state *s, double rho, double curvature) {
  end_if(s, !is_finite(rho) || !is_finite(curvature), ROUND_NOT_FINITE);
  end_if(s, rho <= 0 || curvature <= 0, ROUND_INDEFINITE);
  s->alpha = wide_of(rho / curvature, 0);
}

/* (r - alpha q).(r - alpha q), from r.r, r.q and q.q; or -1 if over ten of its bits are lost by cancellation.
 */
PASS_FUNCTION double square_after_step(const wide *products, double alpha) {
  const double terms = products[0].re + alpha * alpha * products[2].re;
  const double square = terms - 2 * alpha * products[1].re;
  return square >= 0x1p-10 * terms ? square : -1;
}

/* Both of CG's scalars from one set of sums, and says whether to sweep. beta is the next rho over this one,
 * and the next is predicted. Each iteration sums rho afresh, so a prediction's error does not build up.
 *
 * Where the prediction cancels, this sweep only steps. The next sums are then those of the new residual, and
 * the next sweep only turns, as the textbook does; its multiply is wasted. */
PASS_FUNCTION bool cg_predict(round_state *s, const wide *totals, bool with_jacobi) {
  if (s->iterations < 0) {
    s->iterations = 0;
    return true;
  }
  const wide *weighted = &totals[with_jacobi ? CG_RDR : CG_RR];
  if (s->turn_is_due) {
    s->turn_is_due = false;
    s->alpha = wide_of(0, 0);
    s->beta = wide_of(weighted->re / s->rho.re, 0);
    count_iteration(s, sqrt(totals[CG_RR].re));
    return s->ending == ROUND_GOES_ON;
  }
  cg_step_length(s, weighted->re, totals[CG_PQ].re);
  if (s->ending != ROUND_GOES_ON) return false;
  const double square = square_after_step(&totals[CG_RR], s->alpha.re);
  const double rho = square_after_step(weighted, s->alpha.re);
  s->rho = wide_of(weighted->re, 0);
  s->beta = wide_of(rho / weighted->re, 0);
  s->turn_is_due = square < 0 || rho < 0;
  if (!s->turn_is_due) count_iteration(s, sqrt(square));
  return true;
}

/* Without prediction: rho = r.z, and beta is that over the last rho. */
PASS_FUNCTION void cg_turn(round_state *s, const wide *totals) {
  if (s->iterations >= 0) s->beta = wide_of(totals[1].re / s->rho.re, 0);
  s->rho = wide_of(totals[1].re, 0);
  count_iteration(s, sqrt(totals[0].re));
}

/* alpha = rho / shadow.q */
PASS_FUNCTION void bicgstab_step_length(round_state *s, const wide *totals) {
  end_if(s, !is_finite(totals[0].re), ROUND_NOT_FINITE);
  end_if(s, magnitude(totals[1]) <= VANISHING * sqrt(totals[0].re), ROUND_BROKE_DOWN);
  s->alpha = quotient(s->rho, conjugated(totals[1]));
}

/* omega = t.r / t.t, where t is zero if the half step was exact. */
PASS_FUNCTION void bicgstab_weight(round_state *s, const wide *totals) {
  end_if(s, !is_finite(totals[0].re), ROUND_NOT_FINITE);
  s->omega = totals[0].re > 0 ? divided(totals[1], totals[0].re) : wide_of(0, 0);
}

/* rho = shadow.r, and beta = (rho / last rho) (alpha / omega). */
PASS_FUNCTION void bicgstab_turn(round_state *s, const wide *totals) {
  const wide rho = conjugated(totals[1]);
  count_iteration(s, sqrt(totals[0].re));
  if (s->iterations > 0) {
    end_if(s, magnitude(s->omega) == 0 || magnitude(rho) <= VANISHING * s->residual, ROUND_BROKE_DOWN);
    s->beta = times(quotient(rho, s->rho), quotient(s->alpha, s->omega));
  }
  s->rho = rho;
}

PASS_FUNCTION wide *triangle_column(const least_squares *problem, int j) {
  return problem->triangle + j * (j + 1) / 2;
}

/* Brings the Hessenberg matrix's column j, whose last entry is `below`, into the triangle. Rotation i is
 * [conj(cosine) sine; -sine cosine] on rows i and i + 1; its sine, and the triangle's diagonal, are real. */
PASS_FUNCTION void gmres_rotate(const least_squares *problem, int j, double below, round_state *s) {
  wide *column = triangle_column(problem, j);
  wide upper = plus(problem->projections[0], problem->corrections[0]);
  double largest = fmax(below, magnitude(upper));
  for (int i = 0; i < j; i++) {
    const wide lower = plus(problem->projections[i + 1], problem->corrections[i + 1]);
    const wide cosine = problem->cosines[i], sine = problem->sines[i];
    column[i] = plus(times(conjugated(cosine), upper), times(sine, lower));
    upper = plus(times(negated(sine), upper), times(cosine, lower));
    largest = fmax(largest, fmax(fabs(lower.re), fabs(lower.im)));
  }
  const double diagonal = hypot(magnitude(upper), below), noise = REAL_EPSILON * largest;
  end_if(s, !is_finite(diagonal), ROUND_NOT_FINITE);
  end_if(s, diagonal <= noise, ROUND_BROKE_DOWN);
  if (s->ending != ROUND_GOES_ON) return;

  const wide cosine = divided(upper, diagonal), sine = wide_of(below / diagonal, 0);
  const wide side = problem->right_side[j], rest = times(negated(sine), side);
  column[j] = wide_of(diagonal, 0);
  problem->cosines[j] = cosine;
  problem->sines[j] = sine;
  problem->right_side[j] = times(conjugated(cosine), side);
  problem->right_side[j + 1] = rest;
  count_iteration(s, magnitude(rest));
  end_if(s, below <= noise, ROUND_EXHAUSTED);
}

PASS_FUNCTION void gmres_extend(const solver_pass *pass, double norm, round_state *s) {
  if (pass->column > 0) {
    gmres_rotate(&pass->gmres, pass->column - 1, norm, s);
  } else {
    pass->gmres.right_side[0] = wide_of(norm, 0);
    count_iteration(s, norm);
  }
}

PASS_FUNCTION void gmres_back_substitute(const least_squares *problem, int columns) {
  for (int i = columns - 1; i >= 0; i--) {
    wide rest = problem->right_side[i];
    for (int j = i + 1; j < columns; j++)
      rest = plus(rest, negated(times(triangle_column(problem, j)[i], problem->right_side[j])));
    problem->right_side[i] = divided(rest, triangle_column(problem, i)[i].re);
  }
}

/* Turns the last pass's state into this one's, and says whether to sweep. One piece is the `keeper`: it alone
 * writes memory, and its state is the one handed on. */
PASS_FUNCTION bool decide(const solver_pass *pass, round_state *s, const wide *totals, bool keeper) {
  if (pass->kind >= PASS_CG_UPDATE && s->ending != ROUND_GOES_ON) return false;
  switch (pass->kind) {
  case PASS_RESIDUAL: s->terms = pass->from.sum_count ? norm_of_squares(totals) : 0; return true;
  case PASS_NORM: s->residual = norm_of_squares(totals); return false;
  case PASS_START: begin_round(pass, s); return true;
  case PASS_CG_UPDATE: return cg_predict(s, totals, pass->from.sum_count == CG_SUMS);
  case PASS_CG_RESIDUAL: cg_step_length(s, s->rho.re, totals[1].re); break;
  case PASS_CG_DIRECTION: cg_turn(s, totals); return true; /* e takes its last step in this sweep */
  case PASS_BICGSTAB_HALF: bicgstab_step_length(s, totals); break;
  case PASS_BICGSTAB_RESIDUAL: bicgstab_weight(s, totals); break;
  case PASS_BICGSTAB_DIRECTION: bicgstab_turn(s, totals); break;
  case PASS_GMRES_SUBTRACT:
  case PASS_GMRES_SUBTRACT_AGAIN:
    for (int i = 0; keeper && i < pass->column; i++)
      (pass->kind == PASS_GMRES_SUBTRACT ? pass->gmres.projections : pass->gmres.corrections)[i] = totals[i];
    break;
  case PASS_GMRES_NORMALISE:
    s->alpha = wide_of(1 / sqrt(totals[0].re), 0);
    if (keeper) gmres_extend(pass, sqrt(totals[0].re), s);
    return true; /* as the other pieces do, which cannot tell whether the round has ended */
  case PASS_GMRES_SOLVE: gmres_back_substitute(&pass->gmres, (int)s->iterations); return false;
  default: return true;
  }
  return s->ending == ROUND_GOES_ON;
}
