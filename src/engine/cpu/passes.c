#include "cpu/passes.h"

#include "cpu/dense/dense.h"

static int pieces(backend_engine *engine, int packs) {
  (void)engine;
  return dense_pieces((int64_t)packs * (int64_t)(PACK_BYTES / sizeof(double)));
}

static weft_status run(backend_engine *engine, weft_type type, const solver_pass *pass) {
#define LIST_PASS(name, type, part, parts) [type] = cpu_pass_##name,
  static void (*const typed[TYPE_COUNT])(const solver_pass *) = {PRECISIONS(LIST_PASS)};
  (void)engine;
  typed[type](pass);
  return WEFT_OK;
}

const pass_backend cpu_pass_backend = {.pieces = pieces, .run = run};
