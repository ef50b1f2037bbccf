/* What "auto" chooses. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "automatic/ladder.h"
#include "problem.h"
#include "systems.h"

static const weft_solver_options automatic = {.method = WEFT_METHOD_AUTO,
                                              .preconditioner = WEFT_PRECONDITIONER_AUTO};

static bool chose(const weft_solver_facts *facts, weft_method method, weft_preconditioner preconditioner,
                  const char *words) {
  return CHECK_THAT(facts->method == method && facts->preconditioner == preconditioner &&
                        strstr(facts->reason, words),
                    "%s", facts->reason);
}

static void check_choice(weft_type type, sample a, weft_method method, const char *words) {
  problem p = problem_open(type, a, automatic);
  const weft_solver_facts facts = solves_within(&p, 200);
  chose(&facts, method, WEFT_PRECONDITIONER_JACOBI, words);
  problem_close(&p);
}

static sample with_diagonal_times(sample a, double factor, int64_t every) {
  for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++)
    if (e->row == e->column && e->row % every == 0) e->value *= factor;
  return a;
}

TEST(auto_suits_the_method_to_the_matrix) {
  EACH_PRECISION(type) {
    check_choice(type, sample_for(WEFT_METHOD_CG, 7), WEFT_METHOD_CG, "is symmetric");
    check_choice(type, sample_for(WEFT_METHOD_BICGSTAB, 7), WEFT_METHOD_BICGSTAB, "not symmetric");
    check_choice(type, with_diagonal_times(sample_for(WEFT_METHOD_CG, 7), -1, 1), WEFT_METHOD_CG,
                 "may be definite");
    check_choice(type, with_diagonal_times(sample_for(WEFT_METHOD_CG, 7), -1, 2), WEFT_METHOD_MINRES,
                 "not definite");
    check_choice(type, with_diagonal_times(sample_for(WEFT_METHOD_CG, 7), 0, 9), WEFT_METHOD_MINRES,
                 "not definite");
  }
  problem p = problem_open(WEFT_F64, sample_grid(6, 6, -2.1, 0, 1), automatic);
  CHECK(strstr(solves_within(&p, 200).reason, "\"indefinite\", so minres"));
  problem_close(&p);
}

TEST(a_penalty_row_does_not_hide_that_the_others_are_unsymmetric) {
  check_choice(WEFT_F64, with_diagonal_times(sample_for(WEFT_METHOD_BICGSTAB, 7), 1e30, 40),
               WEFT_METHOD_BICGSTAB, "not symmetric");
}

/* Where launches are dear, only a larger system repays the levels. */
TEST(auto_moves_to_multigrid_when_jacobi_would_not_pay_and_stays_there) {
  if (gpu == EMULATED_GPU) SKIP("too slow on the emulator");
  const int64_t side = gpu == REAL_GPU ? 700 : 200;
  for (int wind = 0; wind <= 2; wind += 2) {
    const weft_method method = wind ? WEFT_METHOD_BICGSTAB : WEFT_METHOD_CG;
    problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = side, .wind = wind}), automatic);
    weft_solver_facts facts = solves_within(&p, 100);
    chose(&facts, method, WEFT_PRECONDITIONER_AMG, "seemed to need");
    solves_within(&p, 25);
    problem_update(&p, sample_diffusion((diffusion){.side = side, .wind = 2 - wind}));
    facts = solves_within(&p, 100);
    CHECK(facts.method != method);
    problem_close(&p);
  }
}

TEST(an_early_stall_does_not_undo_a_multigrid) {
  const system_traits traits = {.rows = 10000,
                                .work = 400000,
                                .launch_work = 1000000,
                                .setup_weight = 1,
                                .has_entries = true,
                                .is_real = true,
                                .symmetric = true,
                                .preconditioner_symmetric = true,
                                .diagonal_has_one_sign = true};
  ladder l;
  ladder_plan(&l, &traits, &automatic);
  l.current = 1;
  for (int i = 0; i <= l.current; i++) {
    l.rungs[i].tried = true;
    l.rungs[i].iteration_cost = iteration_cost(&traits, WEFT_METHOD_CG, 0, 30 * i);
  }
  CHECK(l.rungs[1].preconditioner == WEFT_PRECONDITIONER_AMG);
  CHECK(ladder_review(&l, (progress){.done = 32, .needed = 280, .allowed = 1e5}) == NO_RUNG);
  CHECK(ladder_review(&l, (progress){.done = 64, .needed = 280, .allowed = 1e5}) == 0);
}

TEST(auto_coarsens_anew_when_new_values_no_longer_suit) {
  if (gpu == EMULATED_GPU) SKIP("too slow on the emulator");
  const int64_t side = gpu == REAL_GPU ? 700 : 200;
  problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = side}), automatic);
  solves_within(&p, 100);
  problem_update(&p, sample_diffusion((diffusion){.side = side, .across = 1e-4}));
  solves_within(&p, 100);
  CHECK(solves_within(&p, 20).preconditioner == WEFT_PRECONDITIONER_AMG);
  problem_close(&p);
}

/* Complex, indefinite and unsymmetric. */
TEST(auto_moves_to_a_factorisation_when_nothing_else_converges) {
  problem p = problem_open(WEFT_CF64, sample_grid(12, 12, -3.9, 0.02, 1), automatic);
  const weft_solver_facts facts = solves_within(&p, 1440);
  chose(&facts, WEFT_METHOD_GMRES, WEFT_PRECONDITIONER_ILU, "with ilu(");
  CHECK(facts.fill > 0);
  problem_close(&p);
}

TEST(auto_solves_a_small_system_that_no_preconditioner_helps) {
  sample a = {.rows = 90, .cols = 90};
  for (int64_t row = 0; row < a.rows; row++) sample_add(&a, row, (row + 37) % a.rows, 1);
  problem p = problem_open(WEFT_F64, a, automatic);
  solves_within(&p, 900);
  problem_close(&p);
}

TEST(the_options_can_name_a_factorisation_and_its_fill) {
  for (weft_preconditioner name = WEFT_PRECONDITIONER_ILU; name <= WEFT_PRECONDITIONER_IC; name++) {
    problem p =
        problem_open(WEFT_F64, sample_diffusion((diffusion){.side = 12}),
                     (weft_solver_options){.method = WEFT_METHOD_AUTO, .preconditioner = name, .fill = 2});
    const weft_solver_facts facts = solves_within(&p, 12);
    chose(&facts, name == WEFT_PRECONDITIONER_IC ? WEFT_METHOD_CG : WEFT_METHOD_BICGSTAB, name, "(2)");
    CHECK(facts.fill == 2 && facts.bytes > 0);
    problem_update(&p, sample_diffusion((diffusion){.side = 12, .contrast = 100}));
    solves_within(&p, 15);
    problem_close(&p);
  }
}

TEST(auto_keeps_the_half_that_the_user_names) {
  problem p = problem_open(
      WEFT_F64, sample_for(WEFT_METHOD_CG, 6),
      (weft_solver_options){.method = WEFT_METHOD_GMRES, .preconditioner = WEFT_PRECONDITIONER_AUTO});
  weft_solver_facts facts = solves_within(&p, 40);
  chose(&facts, WEFT_METHOD_GMRES, WEFT_PRECONDITIONER_JACOBI, "name the method");
  problem_close(&p);
  p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = 6, .scale = -1}),
                   (weft_solver_options){.method = WEFT_METHOD_AUTO});
  facts = solves_within(&p, 40);
  chose(&facts, WEFT_METHOD_CG, WEFT_PRECONDITIONER_NONE, "is symmetric");
  problem_close(&p);
}

TEST(a_solve_that_cannot_succeed_ends_soon_and_spoils_no_later_one) {
  problem p = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 9), automatic);
  solves_to(&p, (weft_solve_options){.rtol = 1e-30}, WEFT_SOLVE_STAGNATED);
  solves_to(&p, (weft_solve_options){.max_iterations = 5}, WEFT_SOLVE_ITERATION_LIMIT);
  p.b[3] = NAN;
  solves_to(&p, (weft_solve_options){0}, WEFT_SOLVE_NOT_FINITE);
  p.b[3] = 1;
  CHECK(solves_within(&p, 40).method == WEFT_METHOD_CG);
  problem_close(&p);

  p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = 6, .floats = true}), automatic);
  CHECK(problem_solve(&p, (weft_solve_options){0}) == WEFT_ERROR_NOT_CONVERGED);
  free(p.b);
  p.b = vector_filled(p.n, 0);
  p.b[0] = -(p.b[7] = 1);
  solves_within(&p, 100);
  problem_close(&p);
}

TEST(short_solves_do_not_climb_past_what_could_help_them) {
  problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = 20}), automatic);
  weft_solver_facts facts;
  for (int i = 0; i < 4; i++) problem_solve(&p, (weft_solve_options){.rtol = 1e-40, .max_iterations = 20});
  CHECK_OK(weft_solver_get_facts(p.solver, &facts));
  CHECK_THAT(facts.method == WEFT_METHOD_CG && facts.preconditioner != WEFT_PRECONDITIONER_IC, "%s",
             facts.reason);
  problem_close(&p);
}

TEST(auto_solves_sizes_from_nothing_on) {
  for (int64_t n = 0; n < 3; n++)
    check_choice(WEFT_F64, sample_diffusion((diffusion){.side = n}), WEFT_METHOD_CG, "is symmetric");
}
