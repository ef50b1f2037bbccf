#include "cuda/layouts/turn.h"

#include "cuda/layouts/tuning.h"
#include "modules/turn.h"

int64_t turned_columns_allowed(int64_t length, int64_t nnz, weft_type type) {
  return ((int64_t)SPMM_SCRATCH_BYTES / (int64_t)weft_type_size(type) + 2 * nnz) / length;
}

weft_status turn_load(weft_type vectors, kernel *loaded) {
  return kernel_load(&turn_modules[vectors], "turn_block", loaded);
}

weft_status turn_block(const cuda_engine *engine, const kernel *loaded, turning work) {
  return LAUNCH(loaded, work, .stream = engine->stream,
                .blocks = divide_up(work.rows, TURNED_ROWS) * divide_up(work.width, TURNED_COLUMNS),
                .threads = TURN_THREADS, .start_early = true);
}
