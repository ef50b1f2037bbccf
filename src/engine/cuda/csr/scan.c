#include "cuda/csr/scan.h"

#include "kernels/csr/scan.h"
#include "modules/scan.h"

int64_t striding_blocks(const cuda_engine *engine, int64_t count) {
  enum { LEAST_A_THREAD = 8 };
  const device_limits *limits = &engine->gpu->limits;
  const int64_t resident =
      (int64_t)limits->multiprocessors * (limits->threads_per_multiprocessor / ENCODER_THREADS);
  const int64_t wanted = divide_up(count, (int64_t)LEAST_A_THREAD * ENCODER_THREADS);
  return wanted < resident ? wanted : resident;
}

weft_status borrow_indices(cuda_engine *engine, int64_t count, int64_t largest, index_array *array) {
  *array = (index_array){.is_64 = largest > INT32_MAX};
  return cuda_engine_borrow(engine, indices_bytes(array, count), &array->data);
}

weft_status scan_counts(cuda_engine *engine, int64_t *counts, int64_t length, int64_t *total) {
  enum { ONE_BLOCK_LENGTH = 8192 }; /* up to here a second launch takes longer than it saves */
  const int64_t blocks = length <= ONE_BLOCK_LENGTH ? 1 : striding_blocks(engine, length + 1);
  scan_view view = {.counts = counts, .length = length, .block_length = divide_up(length + 1, blocks)};
  const int mark = engine->borrowed_count;
  if (blocks > 1) {
    TRY(BORROW(engine, view.block_totals, blocks));
    TRY(RUN(engine, &scan_module, "scan_totals", view, .blocks = blocks - 1, .threads = ENCODER_THREADS));
  }
  TRY(RUN(engine, &scan_module, "scan_spread", view, .blocks = blocks, .threads = ENCODER_THREADS));
  cuda_engine_give_back(engine, mark);
  return total ? cuda_engine_read(engine, total, counts + length, sizeof *total) : WEFT_OK;
}

weft_status sort_positions(cuda_engine *engine, index_array keys, int64_t length, unsigned divisor,
                           int64_t limit, index_array *order) {
  sort_pass pass = {.keys = keys, .divisor = divisor, .to = *order, .length = length};
  const int64_t stretches = divide_up(length, SORT_STRETCH);
  index_array spare = {0};
  uint32_t *carried[2] = {0};
  int passes = 1;
  while (limit > INT64_C(1) << passes * DIGIT_BITS) passes++;
  TRY(borrow_indices(engine, length, length, order));
  const int mark = engine->borrowed_count;
  if (passes > 1) TRY(borrow_indices(engine, length, length, &spare));
  for (int i = 0; i < 2 && i < passes - 1; i++) TRY(BORROW(engine, carried[i], length));
  TRY(BORROW(engine, pass.counts, stretches * DIGITS + 1));
  for (; passes; passes--, pass.shift += DIGIT_BITS) {
    pass.from = pass.to;
    pass.from_keys = pass.to_keys;
    pass.to = passes % 2 ? *order : spare;
    pass.to_keys = passes > 1 ? carried[passes % 2] : NULL;
    TRY(RUN_THREADS(engine, &scan_module, "sort_count", pass, stretches * ENCODER_THREADS));
    TRY(scan_counts(engine, pass.counts, stretches * DIGITS, NULL));
    TRY(RUN_THREADS(engine, &scan_module, "sort_place", pass, stretches * ENCODER_THREADS));
  }
  cuda_engine_give_back(engine, mark);
  return WEFT_OK;
}
