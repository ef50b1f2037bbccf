/* What is particular to a GPU. */
#include "cuda_calls.h"
#include "emulator/emulator.h"
#include "problem.h"

static const weft_solve_options defaults;

TEST(vectors_may_be_in_any_memory_and_barely_aligned) {
  NEEDS_CUDA();
  for (place where = HOST; where <= MANAGED; where++) {
    problem p = problem_open_as((setting){.type = WEFT_F32, .vectors = where, .shift = 1},
                                sample_for(WEFT_METHOD_CG, 5), (weft_solver_options){0});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    problem_close(&p);
  }
}

TEST(a_long_solve_works_with_every_layout_and_gather) {
  NEEDS_CUDA();
  for (weft_layout layout = WEFT_LAYOUT_SLICES; weft_layout_name(layout); layout++) {
    const weft_method method = layout % 2 ? WEFT_METHOD_CG : WEFT_METHOD_BICGSTAB;
    const int64_t side = gpu == REAL_GPU ? 200 : 16;
    check_context("%s", weft_layout_name(layout));
    problem p = problem_open_as(
        (setting){.type = WEFT_F64, .options = {.layout = layout, .gather = WEFT_GATHER_TEXTURE}},
        sample_grid(side, side, 0, 0, 10), (weft_solver_options){.method = method});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations > 48);
    problem_close(&p);
  }
}

TEST(the_host_seldom_waits_and_a_second_solve_replays_the_graph) {
  if (gpu != EMULATED_GPU) SKIP("needs the emulator");
  const emulator_counters *now = emulator_find();
  problem p = problem_open(WEFT_F64, sample_grid(12, 12, 0, 0, 20), (weft_solver_options){0});
  solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
  double v[144] = {1};
  const emulator_counters before = *now;
  CHECK_OK(weft_solve(engine, p.solver, p.a.matrix, v, v, NULL, &p.result));
  CHECK(p.result.iterations > 120);
  CHECK_THAT(now->synchronizations - before.synchronizations < p.result.iterations / 4,
             "%ld waits in %ld iterations", (long)(now->synchronizations - before.synchronizations),
             (long)p.result.iterations);
  CHECK(now->launches - before.launches < 20);
  CHECK(now->allocations == before.allocations);
  problem_close(&p);
}

static int go_on(void *context, int64_t iterations, double relative_residual) {
  (void)context, (void)iterations, (void)relative_residual;
  return 0;
}

/* The emulator's L2 cache is smaller than this matrix, so plain multiplies go in turns forwards and
 * backwards. */
TEST(the_graph_is_kept_for_a_matrix_that_streams) {
  if (gpu != EMULATED_GPU) SKIP("needs the emulator");
  const emulator_counters *now = emulator_find();
  const int64_t before = now->graphs_instantiated;
  problem p = problem_open(WEFT_CF64, sample_grid(100, 100, 0, 0, 20), (weft_solver_options){0});
  CHECK(p.a.facts.bytes + 2 * p.n * (int64_t)sizeof(number) > 1 << 19);
  solves_to(&p, (weft_solve_options){.max_iterations = 64, .progress = go_on, .progress_interval = 8},
            WEFT_SOLVE_ITERATION_LIMIT);
  CHECK(now->graphs_instantiated == before + 1);
  problem_close(&p);
}

TEST(a_solve_is_refused_during_a_capture_which_stays_valid) {
  NEEDS_CUDA();
  problem p = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 3), (weft_solver_options){0});
  void *stream = gpu_stream_new();
  double v[9] = {1};
  CUgraph graph = NULL;
  CHECK_OK(weft_engine_set_stream(engine, stream));
  cuda_enter();
  CUDA(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK_FAILS(weft_solve(engine, p.solver, p.a.matrix, v, v, NULL, NULL), WEFT_ERROR_ARGUMENT, "captured");
  CUDA(StreamEndCapture, stream, &graph);
  CUDA(GraphDestroy, graph);
  cuda_leave();
  solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
  CHECK_OK(weft_engine_set_stream(engine, NULL));
  gpu_stream_free(stream);
  problem_close(&p);
}

TEST(the_cpu_refuses_a_gpus_solver_and_vectors) {
  NEEDS_CUDA();
  weft_engine *cpu = NULL;
  double v[9] = {1};
  CHECK_OK(weft_engine_create("cpu", &cpu));
  problem there = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 3), (weft_solver_options){0});
  problem here = problem_open_as((setting){.engine = cpu, .type = WEFT_F64, .vectors = DEVICE},
                                 sample_for(WEFT_METHOD_CG, 3), (weft_solver_options){0});
  CHECK_FAILS(problem_solve(&here, defaults), WEFT_ERROR_ARGUMENT, "b is in device memory");
  CHECK_FAILS(weft_solve(cpu, there.solver, here.a.matrix, v, v, NULL, NULL), WEFT_ERROR_ARGUMENT,
              "another device");
  CHECK_FAILS(weft_solve(cpu, here.solver, there.a.matrix, v, v, NULL, NULL), WEFT_ERROR_ARGUMENT,
              "another device");
  problem_close(&here);
  problem_close(&there);
  weft_engine_destroy(cpu);
}
