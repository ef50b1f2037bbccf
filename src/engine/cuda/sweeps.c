#include "cuda/sweeps.h"

#include "base/memory.h"
#include "cuda/engine.h"
#include "driver/replay.h"
#include "kernels/krylov/sweep.h"

enum { LONG_ITERATION = 16 }; /* launches */

struct backend_replay {
  device *gpu;
  launch_list latest;
  replay replay;
};

/* Blocks grow until there is one a multiprocessor, which starts fastest and leaves few sums to add. */
static int block_threads(const device *gpu, int64_t packs) {
  const int64_t even = WARP * divide_up(packs, (int64_t)WARP * gpu->limits.multiprocessors);
  return even < SWEEP_LEAST_THREADS  ? SWEEP_LEAST_THREADS
         : even > SWEEP_MOST_THREADS ? SWEEP_MOST_THREADS
                                     : (int)even;
}

static int pieces(backend_engine *engine, int64_t packs) {
  const device *gpu = as_cuda_engine(engine)->gpu;
  const int64_t blocks = divide_up(packs, block_threads(gpu, packs));
  const int resident = SWEEP_BLOCKS * gpu->limits.multiprocessors;
  return blocks < resident ? (int)blocks : resident;
}

static weft_status find_kernel(cuda_engine *engine, const sweep_kernel *sweep, weft_type type,
                               kernel *found) {
  for (const loaded_sweep *known = engine->sweeps; known < engine->sweeps + engine->sweep_count; known++)
    if (known->sweep == sweep && known->type == type) {
      *found = known->loaded;
      return WEFT_OK;
    }
  TRY(kernel_load(&sweep->modules[type], sweep->name, found));
  loaded_sweep *longer = memory_resize(engine->sweeps, (size_t)engine->sweep_count + 1, sizeof *longer);
  if (!longer) return WEFT_ERROR_MEMORY;
  engine->sweeps = longer;
  longer[engine->sweep_count++] = (loaded_sweep){sweep, type, *found};
  return WEFT_OK;
}

/* Rows wait for their loads, so as many threads start as fit. A few rows are spread thinly, over more caches.
 */
static weft_status launch_rows(const cuda_engine *engine, const kernel *loaded, const sweep_frame *frame,
                               size_t bytes) {
  enum { ROW_THREADS = 256, MOST_WAVES = 4 };
  const device_limits *limits = &engine->gpu->limits;
  const int threads = frame->length < (int64_t)limits->multiprocessors * ROW_THREADS ? 2 * WARP : ROW_THREADS;
  const int64_t blocks = divide_up(frame->length, threads),
                most = (int64_t)MOST_WAVES * limits->multiprocessors * limits->threads_per_multiprocessor /
                       threads;
  return launch_with(loaded, frame, bytes,
                     &(launch_shape){.stream = engine->stream,
                                     .blocks = blocks < most ? blocks : most,
                                     .threads = threads,
                                     .start_early = true});
}

/* With nothing to go through, one block decides. */
static weft_status launch(cuda_engine *engine, const sweep_kernel *sweep, weft_type type,
                          const sweep_frame *frame) {
  kernel loaded;
  TRY(find_kernel(engine, sweep, type, &loaded));
  if (!frame->pieces) return launch_rows(engine, &loaded, frame, sweep->argument_bytes);
  return launch_with(&loaded, frame, sweep->argument_bytes,
                     &(launch_shape){.stream = engine->stream,
                                     .blocks = frame->length ? frame->pieces : 1,
                                     .blocks_y = sweep_groups(frame, sweep->sums),
                                     .threads = block_threads(engine->gpu, frame->length),
                                     .shared_bytes = (size_t)frame->from.sum_count * sizeof(number64),
                                     .start_early = true});
}

static weft_status run(backend_engine *engine, const sweep_kernel *sweep, weft_type type,
                       const sweep_frame *arguments) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, launch(self, sweep, type, arguments));
}

/* Recording the iteration anew in each solve shows whether the kept graph still is what it would launch. */
static weft_status repeat(backend_engine *engine, backend_replay **kept, iteration_callback *iterate,
                          void *context, int count, bool *refused) {
  cuda_engine *self = as_cuda_engine(engine);
  if (!*kept) {
    TRY(ALLOCATE_ZEROED(*kept, 1));
    (*kept)->gpu = device_retain(self->gpu);
  }
  if (iterate) {
    recorder_begin(self, &(*kept)->latest);
    const weft_status status = iterate(context);
    *refused = recorder_end();
    if (*refused) return WEFT_OK;
    TRY(status);
    /* A long iteration fills a graph by itself. */
    (*kept)->replay.copies = (*kept)->latest.count > LONG_ITERATION ? 1 : REPLAY_ITERATIONS;
  }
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
  free(kept->latest.launches);
  free(kept);
}

const sweep_backend cuda_sweep_backend = {.pieces = pieces,
                                          .run = run,
                                          .launch_work = 1200000,
                                          .setup_weight = 1,
                                          .repeat = repeat,
                                          .forget = forget};
