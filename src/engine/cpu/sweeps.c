#include "cpu/sweeps.h"

#include "cpu/dense/dense.h"

static int pieces(backend_engine *engine, int64_t packs) {
  (void)engine;
  return dense_pieces(packs * (int64_t)(PACK_BYTES / sizeof(double)));
}

static weft_status run(backend_engine *engine, const sweep_kernel *sweep, weft_type type,
                       const sweep_frame *arguments) {
  (void)engine;
  sweep->on_cpu[type](arguments);
  return WEFT_OK;
}

const sweep_backend cpu_sweep_backend = {.pieces = pieces, .run = run, .launch_work = 300, .setup_weight = 3};
