/* The solvers' passes on a GPU. */
#include "kernels/passes.h"

#include "base/memory.h"
#include "cuda/backend.h"
#include "cuda/engine.h"
#include "driver/replay.h"
#include "modules/passes.h"

struct backend_replay {
  device *gpu;
  launch_list latest;
  replay replay;
};

/* Blocks grow until there is one a multiprocessor, which starts fastest and leaves few sums to add. */
static int block_threads(const device *gpu, int packs) {
  const int64_t even = WARP * divide_up(packs, (int64_t)WARP * gpu->limits.multiprocessors);
  return even < PASS_LEAST_THREADS  ? PASS_LEAST_THREADS
         : even > PASS_MOST_THREADS ? PASS_MOST_THREADS
                                    : (int)even;
}

static int pieces(backend_engine *engine, int packs) {
  const device *gpu = as_cuda_engine(engine)->gpu;
  const int blocks = (int)divide_up(packs, block_threads(gpu, packs));
  const int resident = PASS_BLOCKS * gpu->limits.multiprocessors;
  return blocks < resident ? blocks : resident;
}

static weft_status launch(cuda_engine *engine, weft_type type, const solver_pass *pass) {
  kernel *loaded = &engine->pass_kernels[type];
  if (!loaded->function) TRY(kernel_load(&passes_modules[type], "run_pass", loaded));
  return LAUNCH(loaded, *pass, .stream = engine->stream,
                .blocks = only_decides(pass->kind) ? 1 : pass->pieces, .blocks_y = pass_groups(pass),
                .threads = block_threads(engine->gpu, pass->vectors.packs),
                .shared_bytes = (size_t)pass->from.sum_count * sizeof(wide), .start_early = true);
}

static weft_status run(backend_engine *engine, weft_type type, const solver_pass *pass) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, launch(self, type, pass));
}

/* Recording the iteration anew at each call shows whether the kept graph still is what it would launch. */
static weft_status repeat(backend_engine *engine, backend_replay **kept, iteration_callback *iterate,
                          void *context, int count) {
  cuda_engine *self = as_cuda_engine(engine);
  if (!*kept) {
    TRY(ALLOCATE_ZEROED(*kept, 1));
    (*kept)->gpu = device_retain(self->gpu);
    (*kept)->replay.copies = REPLAY_ITERATIONS;
  }
  call_stack_record(&(*kept)->latest);
  const weft_status status = iterate(context);
  call_stack_record(NULL);
  TRY(status);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, replay_run(&(*kept)->replay, &(*kept)->latest, count, self->stream));
}

static void forget(backend_replay *kept) {
  device_visit visit;
  if (device_enter(kept->gpu, &visit) == WEFT_OK) {
    replay_close(&kept->replay);
    device_leave(&visit);
  }
  device_release(kept->gpu);
  free(kept);
}

const pass_backend cuda_pass_backend = {.pieces = pieces, .run = run, .repeat = repeat, .forget = forget};
