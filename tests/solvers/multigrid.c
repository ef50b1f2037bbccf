/* Algebraic multigrid. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "problem.h"
#include "systems.h"

static const weft_solver_options amg = {.method = WEFT_METHOD_AUTO,
                                        .preconditioner = WEFT_PRECONDITIONER_AMG};

static int64_t side(void) { return gpu == EMULATED_GPU ? 28 : gpu == REAL_GPU ? 420 : 140; }

static weft_solver_facts check_solves(weft_type type, sample a, weft_solver_options options,
                                      int64_t iterations) {
  number *b = consistent_b(&a);
  problem p = problem_open(type, a, options);
  free(p.b);
  p.b = b;
  const weft_solver_facts facts = solves_within(&p, iterations);
  problem_close(&p);
  return facts;
}

TEST(multigrid_takes_few_iterations_on_each_kind_of_diffusion) {
  const diffusion kinds[] = {
      {0}, {.contrast = 1e6}, {.across = 1e-3}, {.wind = 5}, {.floats = true}, {.scale = -1}, {.shift = 0.5}};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    diffusion how = kinds[i];
    how.side = side();
    const weft_solver_facts facts = check_solves(WEFT_F64, sample_diffusion(how), amg, 20);
    CHECK_THAT(facts.levels >= 2 && facts.level_type == WEFT_F32 && facts.block_size == 1,
               "kind %zu has %d levels in %s", i, facts.levels, weft_type_name(facts.level_type));
    CHECK(facts.method == (how.wind != 0 ? WEFT_METHOD_BICGSTAB : WEFT_METHOD_CG));
    CHECK(facts.level_rows[0] == side() * side() && facts.level_rows[1] < facts.level_rows[0] / 2);
    CHECK(facts.bytes > 0 && (gpu == EMULATED_GPU || facts.bytes < 30 * facts.level_nnz[0]));
  }
}

/* Bilinear elements that are stretched have positive entries, and links across that only look strong. */
TEST(multigrid_follows_the_strong_direction_of_stretched_elements) {
  static const double stiffness[] = {2, -1}, mass[] = {4, 1};
  const int64_t n = side();
  sample a = {.rows = n * n, .cols = n * n};
  for (int64_t row = 0; row < a.rows; row++)
    for (int k = 0; k < 9; k++) {
      const int dx = k % 3 - 1, dy = k / 3 - 1;
      const int64_t x = row % n + dx, y = row / n + dy;
      if (x >= 0 && x < n && y >= 0 && y < n)
        sample_add(&a, row, y * n + x,
                   stiffness[abs(dx)] * mass[abs(dy)] + 1e-4 * mass[abs(dx)] * stiffness[abs(dy)]);
    }
  check_solves(WEFT_F64, a, amg, 35);
}

TEST(multigrid_serves_every_method_smoother_and_real_type) {
  static const weft_preconditioner smoothers[] = {
      WEFT_PRECONDITIONER_JACOBI, WEFT_PRECONDITIONER_BLOCK_JACOBI, WEFT_PRECONDITIONER_CHEBYSHEV, 0};
  EACH_METHOD(method) {
    const weft_solver_options options = {.method = method,
                                         .preconditioner = WEFT_PRECONDITIONER_AMG,
                                         .smoother = smoothers[method],
                                         .degree = (int)method};
    check_solves(method % 2 ? WEFT_F32 : WEFT_F64, sample_diffusion((diffusion){.side = 20}), options, 15);
  }
}

TEST(levels_are_doubles_where_floats_lack_the_range_or_the_accuracy) {
  const diffusion kinds[] = {
      {.side = 20, .scale = 1e60}, {.side = 20, .scale = 1e-60}, {.side = 28, .contrast = 1e12}};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    CHECK_THAT(check_solves(WEFT_F64, sample_diffusion(kinds[i]), amg, 20).level_type == WEFT_F64, "kind %zu",
               i);
}

TEST(rigid_body_modes_save_iterations_even_if_some_are_given_twice) {
  const int64_t nx = gpu == EMULATED_GPU ? 56 : 280, ny = 6, rows = 2 * nx * ny;
  double *modes = truss_modes(nx, ny), *twice = test_allocate(4 * rows, sizeof *twice);
  memcpy(twice, modes, (size_t)rows * sizeof *modes);
  memcpy(twice + rows, modes, 3 * (size_t)rows * sizeof *modes);
  int64_t iterations[3];
  for (int i = 0; i < 3; i++) {
    weft_solver_options options = amg;
    options.near_null = i == 0 ? NULL : i == 1 ? modes : twice;
    options.near_null_count = i ? 2 + i : 0;
    problem p = problem_open(WEFT_F64, sample_truss(nx, ny), options);
    weft_solver_facts facts;
    solves_to(&p, (weft_solve_options){.rtol = 1e-5}, WEFT_SOLVE_CONVERGED);
    CHECK_OK(weft_solver_get_facts(p.solver, &facts));
    CHECK(facts.block_size == 2);
    iterations[i] = p.result.iterations;
    problem_close(&p);
  }
  CHECK_THAT(iterations[1] <= 30 && iterations[2] <= iterations[1] + 2 &&
                 3 * iterations[1] < 2 * iterations[0],
             "%ld, %ld and %ld iterations", (long)iterations[0], (long)iterations[1], (long)iterations[2]);
  free(modes);
  free(twice);
}

/* A star, many short chains, and nodes without any link. */
TEST(a_laplacian_of_many_components_and_a_hub_is_solved_in_little_memory) {
  const int64_t third = gpu == EMULATED_GPU ? 300 : 30000;
  sample a = {.rows = 3 * third, .cols = 3 * third};
  for (int64_t row = 0; row < 2 * third; row++) {
    const int64_t first = row < third ? !row : row - (row % 5 > 0),
                  last = row < third ? (row ? 0 : third - 1) : row + (row % 5 < 4);
    for (int64_t other = first; other <= last; other++) {
      sample_add(&a, row, other, -0.1);
      sample_add(&a, row, row, 0.1);
    }
  }
  const weft_solver_facts facts = check_solves(WEFT_F64, a, amg, 15);
  for (int i = 1; i < facts.levels; i++) CHECK(facts.level_nnz[i] < facts.level_nnz[0]);
}

TEST(a_graph_without_locality_does_not_fill_the_levels) {
  const int64_t n = gpu == EMULATED_GPU ? 1009 : 20011;
  sample a = {.rows = n, .cols = n};
  for (int64_t row = 0; row < n; row++) {
    sample_add(&a, row, row, 7.01);
    for (int64_t k = 1; k <= 7; k++)
      sample_add(&a, row, k % 2 ? (k * k * 131 + n - row) % n : (row ^ k * 37) < n ? row ^ k * 37 : row, -1);
  }
  const weft_solver_facts facts = check_solves(WEFT_F64, a, amg, 40);
  for (int i = 1; i < facts.levels; i++) CHECK(facts.level_nnz[i] <= 3 * facts.level_nnz[i - 1] / 2);
}

TEST(new_values_keep_the_coarsening) {
  problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = side()}), amg);
  const weft_solver_facts first = solves_within(&p, 15);
  problem_update(&p,
                 sample_diffusion((diffusion){.side = side(), .contrast = 3, .across = 0.5, .scale = 1e4}));
  const weft_solver_facts second = solves_within(&p, 22);
  CHECK(memcmp(first.level_nnz, second.level_nnz, sizeof first.level_nnz) == 0);
  problem_update(&p, sample_diffusion((diffusion){.side = side(), .scale = 1e70}));
  CHECK(solves_within(&p, 15).level_type == WEFT_F64);
  problem_close(&p);
}

/* Links of very different strengths, in three dimensions, make large products. */
static sample sample_rough_cube(int64_t n, double scale) {
  sample a = sample_stencil(n, n, n, 1);
  double *sums = test_allocate(a.rows, sizeof *sums);
  sample_draw_values(&a, 0, SYMMETRIC);
  for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++) {
    e->value = e->row == e->column ? 0 : -scale * fabs(creal(e->value));
    sums[e->row] -= creal(e->value);
  }
  for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++)
    if (e->row == e->column) e->value = 1.001 * sums[e->row];
  free(sums);
  return a;
}

TEST(patterns_are_kept_as_far_as_memory_allows) {
  const int64_t n = gpu == EMULATED_GPU ? 13 : 24;
  problem p = problem_open(WEFT_F64, sample_rough_cube(n, 1), amg);
  const weft_solver_facts first = solves_within(&p, 30);
  const double share = (double)first.bytes / (double)(12 * first.level_nnz[0] + 4 * first.level_rows[0]);
  CHECK_THAT(share > 2 && share <= 2.4, "it takes %.2f times its CSR", share);
  problem_update(&p, sample_rough_cube(n, 3));
  const weft_solver_facts second = solves_within(&p, 30);
  CHECK(memcmp(first.level_nnz, second.level_nnz, sizeof first.level_nnz) == 0);
  problem_close(&p);
}

TEST(an_update_may_bring_another_pattern) {
  problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = 20}), amg);
  problem_update(&p, sample_grid(10, 40, 0.1, 0, 1));
  solves_within(&p, 60);
  problem_close(&p);
}

TEST(multigrid_gives_the_same_bits_whatever_the_threads) {
  const int threads = omp_get_max_threads();
  number *first = NULL;
  for (int run = 0; run < 2; run++) {
    omp_set_num_threads(1 + 2 * run);
    threads_assume_cores(3);
    problem p = problem_open(WEFT_F64,
                             sample_diffusion((diffusion){.side = side(), .contrast = 100, .wind = 1}), amg);
    solves_within(&p, 20);
    if (run) CHECK(memcmp(first, p.x, (size_t)p.n * sizeof *first) == 0);
    free(first);
    first = p.x;
    p.x = NULL;
    problem_close(&p);
  }
  free(first);
  omp_set_num_threads(threads);
  threads_assume_cores(0);
}

TEST(multigrid_solves_sizes_from_nothing_on_and_matrices_that_need_no_levels) {
  for (int64_t n = 0; n < 11; n += 1 + n / 3)
    check_solves(WEFT_F64, sample_diffusion((diffusion){.side = n}), amg, n <= 8 ? 1 : 10);
  CHECK(check_solves(WEFT_F64, sample_diffusion((diffusion){.side = 12, .shift = 50}), amg, 10).levels == 1);
}

TEST(multigrid_names_what_it_cannot_take) {
  problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = 9, .shift = -4}), amg);
  weft_solver *solver = NULL;
  double vector[81] = {[7] = NAN};
  solves_to(&p, (weft_solve_options){0}, WEFT_SOLVE_ZERO_DIAGONAL);
  const struct {
    weft_solver_options options;
    const char *words;
  } wrong[] = {{{.near_null = vector, .near_null_count = 1}, "an infinity in row 7"},
               {{.near_null = vector}, "set together"},
               {{.near_null = vector, .near_null_count = 9}, "near_null_count is 9"},
               {{.block_size = 2}, "does not divide the 81 rows"},
               {{.smoother = WEFT_PRECONDITIONER_AMG}, "the smoother must"},
               {{.vector_type = WEFT_CF64}, "needs a real matrix"}};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
    weft_solver_options options = wrong[i].options;
    options.preconditioner = WEFT_PRECONDITIONER_AMG;
    CHECK_FAILS(weft_solver_create(engine, p.a.matrix, &options, &solver),
                options.vector_type ? WEFT_ERROR_UNSUPPORTED : WEFT_ERROR_ARGUMENT, wrong[i].words);
  }
  problem_close(&p);
}

/* A GPU takes every seventh allocation. */
TEST(multigrid_without_memory_is_an_error_and_leaks_nothing) {
  problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = 9, .wind = 1}), amg);
  const int64_t live = live_objects();
  bool failed = true;
  for (long nth = 1; failed; nth += gpu == NO_GPU ? 1 : 7) {
    weft_solver *solver = NULL;
    memory_fail_at(nth);
    weft_status status = weft_solver_create(engine, p.a.matrix, &amg, &solver);
    if (status == WEFT_OK) status = weft_solver_update(engine, solver, p.a.matrix);
    failed = memory_fail_at(0) == 0;
    CHECK_THAT(status == (failed ? WEFT_ERROR_MEMORY : WEFT_OK), "allocation %ld gave %d", nth, (int)status);
    weft_solver_destroy(solver);
    CHECK(live_objects() == live);
  }
  problem_close(&p);
}
