/* Block Jacobi and Chebyshev. */
#include <math.h>

#include "problem.h"
#include "systems.h"

/* Unsymmetric blocks whose diagonals are zero, so that they need pivoting. */
static sample sample_lone_blocks(int64_t nodes, int size) {
  sample a = {.rows = nodes * size, .cols = nodes * size};
  uint64_t seed = 1;
  for (int64_t row = 0; row < a.rows; row++)
    for (int j = 0; j < size; j++)
      sample_add(&a, row, row - row % size + j,
                 j == row % size ? 0 : (j == (row + 1) % size ? 200 : 0) + random_number(&seed));
  return a;
}

TEST(block_jacobi_finds_the_blocks_and_inverts_them) {
  for (int size = 2; size <= WEFT_MAX_BLOCK_SIZE; size++) {
    problem p = problem_open(WEFT_F32 + size % 4, sample_lone_blocks(35, size),
                             (weft_solver_options){.method = WEFT_METHOD_GMRES,
                                                   .preconditioner = WEFT_PRECONDITIONER_BLOCK_JACOBI});
    CHECK(solves_within(&p, 1).block_size == size);
    problem_close(&p);
  }
}

TEST(a_stencil_has_no_blocks_unless_it_is_given_some) {
  for (int size = 0; size <= 4; size += 4) {
    problem p = problem_open(
        WEFT_F64, sample_stencil(6, 4, 5, 3),
        (weft_solver_options){.preconditioner = WEFT_PRECONDITIONER_BLOCK_JACOBI, .block_size = size});
    CHECK(solves_within(&p, 30).block_size == (size ? size : 1));
    problem_close(&p);
  }
}

TEST(a_singular_block_is_named_until_an_update_mends_it) {
  const weft_solver_options options = {.preconditioner = WEFT_PRECONDITIONER_BLOCK_JACOBI, .block_size = 2};
  problem p = problem_open(
      WEFT_F64, sample_dense(4, (double[]){2, 0, 0, 0, 0, 2, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1}), options);
  solves_to(&p, (weft_solve_options){0}, WEFT_SOLVE_ZERO_DIAGONAL);
  error_says("singular, in row 3 ");
  problem_update(&p, sample_dense(4, (double[]){2, 0, 0, 0, 0, 2, 0, 1, 0, 0, 3, 1, 0, 1, 1, 3}));
  solves_within(&p, 4);
  problem_close(&p);
}

TEST(chebyshev_saves_iterations_as_its_degree_grows) {
  EACH_PRECISION(type) {
    int64_t last = 100;
    for (int degree = 1; degree <= WEFT_MAX_DEGREE; degree += 2 * degree + 1) {
      problem p = problem_open(
          type, sample_grid(14, 14, 0, 0, 5),
          (weft_solver_options){.preconditioner = WEFT_PRECONDITIONER_CHEBYSHEV, .degree = degree});
      solves_within(&p, last / 2 + (degree == 1) * last);
      last = p.result.iterations;
      problem_close(&p);
    }
  }
}

/* u.(M w) = w.(M u), as CG needs, whatever the vectors' scale. */
TEST(a_preconditioner_by_itself_is_symmetric_at_any_scale) {
  enum { SIDE = 12, ROWS = SIDE * SIDE };
  problem p = problem_open(WEFT_F64, sample_diffusion((diffusion){.side = SIDE, .contrast = 10}),
                           (weft_solver_options){0});
  weft_operator *a = NULL, *m = NULL;
  CHECK_OK(weft_operator_from_matrix(engine, p.a.matrix, WEFT_OP_NONE, 0, &a));
  for (weft_preconditioner name = WEFT_PRECONDITIONER_BLOCK_JACOBI; name <= WEFT_PRECONDITIONER_AMG; name++) {
    double mirrored[2] = {0};
    CHECK_OK(weft_operator_preconditioner(
        engine, a, &(weft_solver_options){.preconditioner = name, .block_size = 2}, &m));
    for (int i = 0; i < 2; i++) {
      weft_vector *x = NULL, *y = NULL;
      CHECK_OK(weft_vector_create(engine, WEFT_F64, ROWS, NULL, &x));
      CHECK_OK(weft_vector_create(engine, WEFT_F64, ROWS, NULL, &y));
      CHECK_OK(weft_vector_set(engine, x, 40 + i, &(double){1e-200}));
      CHECK_OK(weft_operator_apply(engine, m, x, y));
      CHECK_OK(weft_vector_get(engine, y, 41 - i, &mirrored[i]));
      weft_vector_destroy(x);
      weft_vector_destroy(y);
    }
    CHECK_THAT(mirrored[0] > 0 && fabs(mirrored[0] / mirrored[1] - 1) < 1e-12, "%s: %g and %g",
               weft_preconditioner_name(name), mirrored[0], mirrored[1]);
    weft_operator_destroy(m);
  }
  CHECK_FAILS(weft_operator_preconditioner(
                  engine, a, &(weft_solver_options){.preconditioner = WEFT_PRECONDITIONER_AUTO}, &m),
              WEFT_ERROR_ARGUMENT, "by itself");
  weft_operator_destroy(a);
  problem_close(&p);
}
