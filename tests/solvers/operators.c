/* Operators, alone and as a solver's matrix and preconditioner. */
#include <math.h>
#include <stdlib.h>

#include "emulator/emulator.h"
#include "problem.h"

static const weft_solve_options defaults;

static weft_vector *vector_from(weft_type type, const number *values, int64_t count) {
  weft_vector *made = NULL;
  buffer host = buffer_of_numbers(type, values, count);
  CHECK_OK(weft_vector_create(engine, type, count, host.data, &made));
  buffer_free(&host);
  return made;
}

static bool holds(const weft_vector *vector, const number *expected) {
  number found[3] = {0};
  const int64_t count = weft_vector_size(vector);
  buffer host = buffer_of_numbers(weft_vector_type(vector), found, count);
  bool same = CHECK_OK(weft_vector_download(engine, vector, 0, count, host.data));
  buffer_to_numbers(&host, weft_vector_type(vector), found);
  for (int64_t i = 0; i < count; i++) same = same && found[i] == expected[i];
  buffer_free(&host);
  return same;
}

static trial two_by_three(void) {
  sample a = {.rows = 2, .cols = 3};
  sample_add(&a, 0, 2, 2 * I);
  sample_add(&a, 1, 0, 3);
  const trial made = trial_open(&(setting){.engine = engine, .type = WEFT_CF32}, &a);
  sample_free(&a);
  return made;
}

TEST(a_matrixs_operator_applies_its_op_in_a_wider_type_and_keeps_it_alive) {
  trial a = two_by_three();
  weft_operator *adjoint = NULL, *narrow = NULL;
  weft_operator_facts facts = {0};
  CHECK_OK(weft_operator_from_matrix(engine, a.matrix, WEFT_OP_ADJOINT, WEFT_CF64, &adjoint));
  CHECK_FAILS(weft_operator_from_matrix(engine, a.matrix, WEFT_OP_NONE, WEFT_F64, &narrow),
              WEFT_ERROR_ARGUMENT, "f64");
  trial_close(&a);
  weft_vector *x = vector_from(WEFT_CF64, (number[]){1, 1 + 0x1p-40}, 2),
              *y = vector_from(WEFT_CF64, (number[]){NAN, NAN, NAN}, 3);
  CHECK_OK(weft_operator_get_facts(adjoint, &facts));
  CHECK(facts.rows == 3 && facts.cols == 2 && facts.type == WEFT_CF64 && facts.replayable);
  CHECK_OK(weft_operator_apply(engine, adjoint, x, y));
  CHECK(holds(y, (number[]){3 + 3 * 0x1p-40, 0, -2 * I}));
  CHECK_FAILS(weft_operator_apply(engine, adjoint, y, x), WEFT_ERROR_ARGUMENT, "x has 3 elements");
  CHECK_FAILS(weft_operator_apply(engine, NULL, x, y), WEFT_ERROR_ARGUMENT, "NULL");
  CHECK_FAILS(weft_operator_jacobi(engine, adjoint, &narrow), WEFT_ERROR_ARGUMENT, "3 x 2");
  weft_vector_destroy(x);
  weft_vector_destroy(y);
  weft_operator_destroy(adjoint);
}

TEST(jacobi_divides_by_the_diagonal_and_follows_an_update) {
  EACH_PRECISION(type) {
    check_context("%s", weft_type_name(type));
    problem first = problem_open(type, sample_dense(2, (double[]){4, 1, 1, 2}), (weft_solver_options){0});
    problem second = problem_open(type, sample_dense(2, (double[]){8, 1, 1, 0}), (weft_solver_options){0});
    weft_operator *a = NULL, *singular = NULL, *m = NULL;
    weft_vector *x = vector_from(type, (number[]){2, 6}, 2), *y = vector_from(type, (number[]){0, 0}, 2);
    CHECK_OK(weft_operator_from_matrix(engine, first.a.matrix, WEFT_OP_NONE, 0, &a));
    CHECK_OK(weft_operator_from_matrix(engine, second.a.matrix, WEFT_OP_NONE, 0, &singular));
    CHECK_OK(weft_operator_jacobi(engine, singular, &m));
    CHECK_FAILS(weft_operator_apply(engine, m, x, y), WEFT_ERROR_ARGUMENT, "zero in row 1");
    CHECK_OK(weft_operator_update(engine, m, a));
    CHECK_OK(weft_operator_apply(engine, m, x, y));
    CHECK(holds(y, (number[]){0.5, 3}));
    weft_operator_destroy(a);
    weft_operator_destroy(singular);
    weft_operator_destroy(m);
    weft_vector_destroy(x);
    weft_vector_destroy(y);
    problem_close(&first);
    problem_close(&second);
  }
}

/* A program's own operator: it applies another so many times over, and may then copy through the host. */
typedef struct {
  weft_operator *inner;
  int times;
  bool copies;
  int calls, updates, destructions;
} wrapper;

static weft_status wrapper_apply(void *context, weft_engine *on, const weft_vector *x, weft_vector *y) {
  wrapper *self = context;
  weft_status status = WEFT_OK;
  number first;
  self->calls++;
  for (int i = 0; i < self->times && status == WEFT_OK; i++)
    status = weft_operator_apply(on, self->inner, x, y);
  return status == WEFT_OK && self->copies ? weft_vector_get(on, y, 0, &first) : status;
}

static weft_status wrapper_update(void *context, weft_engine *on, const weft_operator *a) {
  wrapper *self = context;
  self->updates++;
  return weft_operator_update(on, self->inner, a);
}

static void wrapper_destroy(void *context) {
  wrapper *self = context;
  self->destructions++;
  weft_operator_destroy(self->inner);
}

static weft_operator *wrap(const problem *p, wrapper *context, bool jacobi, bool replayable) {
  weft_operator *a = NULL, *made = NULL;
  CHECK_OK(weft_operator_from_matrix(engine, p->a.matrix, WEFT_OP_NONE, 0, jacobi ? &a : &context->inner));
  if (jacobi) CHECK_OK(weft_operator_jacobi(engine, a, &context->inner));
  weft_operator_destroy(a);
  const weft_operator_callbacks callbacks = {.rows = p->n,
                                             .cols = p->n,
                                             .type = p->a.setting.type,
                                             .apply = wrapper_apply,
                                             .update = wrapper_update,
                                             .destroy = wrapper_destroy,
                                             .context = context,
                                             .replayable = replayable};
  CHECK_OK(weft_operator_from_callbacks(engine, &callbacks, &made));
  return made;
}

/* The solver is left as the preconditioner's only owner. */
static void precondition_with(problem *p, weft_method method, weft_operator *m) {
  weft_solver_destroy(p->solver);
  CHECK_OK(weft_solver_create(engine, p->a.matrix,
                              &(weft_solver_options){.method = method, .preconditioner_operator = m},
                              &p->solver));
  weft_operator_destroy(m);
}

TEST(a_callback_in_place_of_the_matrix_gives_the_same_bits) {
  EACH_METHOD(method) {
    check_context("%s", weft_method_name(method));
    problem p = problem_open(WEFT_CF64, sample_for(method, 6), (weft_solver_options){.method = method});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    for (int replayable = 0; replayable < 2; replayable++) {
      wrapper context = {.times = 1};
      weft_operator *a = wrap(&p, &context, false, replayable);
      weft_solver *solver = NULL;
      number x[36];
      CHECK_FAILS(
          weft_solver_for_operator(
              engine, a, &(weft_solver_options){.preconditioner = WEFT_PRECONDITIONER_JACOBI}, &solver),
          WEFT_ERROR_ARGUMENT, "no entries");
      CHECK_OK(weft_solver_for_operator(engine, a, &(weft_solver_options){.method = method}, &solver));
      CHECK_OK(weft_solve_operator(engine, solver, a, p.b, x, NULL, NULL));
      for (int i = 0; i < 36; i++) CHECK(x[i] == p.x[i]);
      weft_solver_destroy(solver);
      weft_operator_destroy(a);
      CHECK(context.calls > 0 && context.destructions == 1);
    }
    problem_close(&p);
  }
}

TEST(a_float_matrix_solves_to_double_precision) {
  EACH_METHOD(method) {
    check_context("%s", weft_method_name(method));
    const weft_solver_options options = {
        .method = method, .preconditioner = WEFT_PRECONDITIONER_JACOBI, .vector_type = WEFT_F64};
    problem p = problem_open(WEFT_F32, sample_dense(2, (double[]){4, 1, 1, 3}), options);
    double x[2] = {0};
    CHECK_OK(weft_solve(engine, p.solver, p.a.matrix, (double[]){1, 2}, x,
                        &(weft_solve_options){.rtol = 1e-14}, NULL));
    CHECK(fabs(x[0] - 1. / 11) < 1e-14 && fabs(x[1] - 7. / 11) < 1e-14);
    problem_close(&p);
  }
}

TEST(a_solver_keeps_its_preconditioner_and_passes_updates_on) {
  EACH_METHOD(method) {
    check_context("%s", weft_method_name(method));
    wrapper context = {.times = 1};
    problem p =
        problem_open(WEFT_F64, sample_grid(8, 8, 1, 0, 30),
                     (weft_solver_options){.method = method, .preconditioner = WEFT_PRECONDITIONER_JACOBI});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    const int64_t fused = p.result.iterations;
    precondition_with(&p, method, wrap(&p, &context, true, true));
    CHECK_OK(weft_solver_update(engine, p.solver, p.a.matrix));
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(llabs(p.result.iterations - fused) <= 2 && context.updates == 1 && !context.destructions);
    problem_close(&p);
    CHECK(context.destructions == 1);
  }
}

TEST(an_iteration_of_many_launches_replays_as_one_graph) {
  if (gpu == NO_GPU) SKIP("needs a CUDA engine");
  const emulator_counters *now = emulator_find();
  const int64_t before = now ? now->graphs_instantiated : 0;
  wrapper context = {.times = 20};
  problem p = problem_open(WEFT_F64, sample_grid(16, 16, 0, 0, 1), (weft_solver_options){0});
  precondition_with(&p, WEFT_METHOD_CG, wrap(&p, &context, true, true));
  for (int solves = 0; solves < 4; solves++) solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
  CHECK_THAT(p.result.iterations > 16 && context.calls < p.result.iterations, "%d calls in %ld iterations",
             context.calls, (long)p.result.iterations);
  CHECK(!now || now->graphs_instantiated == before + 1);
  problem_close(&p);
}

TEST(an_operator_that_cannot_be_replayed_after_all_is_called_each_time) {
  wrapper context = {.times = 1, .copies = true};
  problem p = problem_open(WEFT_F64, sample_grid(12, 12, 0, 0, 2), (weft_solver_options){0});
  precondition_with(&p, WEFT_METHOD_CG, wrap(&p, &context, true, true));
  solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
  CHECK(p.result.iterations > 16 && context.calls >= p.result.iterations);
  problem_close(&p);
}

TEST(a_preconditioner_of_another_size_is_refused) {
  problem p = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 3), (weft_solver_options){0});
  problem other = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 4), (weft_solver_options){0});
  weft_solver_options options = {0};
  weft_solver *solver = NULL;
  CHECK_OK(
      weft_operator_from_matrix(engine, other.a.matrix, WEFT_OP_NONE, 0, &options.preconditioner_operator));
  CHECK_FAILS(weft_solver_create(engine, p.a.matrix, &options, &solver), WEFT_ERROR_ARGUMENT, "16 x 16");
  options.preconditioner = WEFT_PRECONDITIONER_JACOBI;
  CHECK_FAILS(weft_solver_create(engine, other.a.matrix, &options, &solver), WEFT_ERROR_ARGUMENT, "both set");
  weft_operator_destroy(options.preconditioner_operator);
  problem_close(&p);
  problem_close(&other);
}
