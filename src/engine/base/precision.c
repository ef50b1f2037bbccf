#include "base/precision.h"

#include <math.h>

#define DESCRIBE(name, type, part, parts) [type] = {#name, sizeof(part) * (parts), parts},
static const precision types[] = {[WEFT_I32] = {"i32", sizeof(int32_t), 0},
                                  [WEFT_I64] = {"i64", sizeof(int64_t), 0},
                                  [WEFT_F16] = {"f16", sizeof(uint16_t), 0},
                                  [WEFT_BF16] = {"bf16", sizeof(uint16_t), 0},
                                  PRECISIONS(DESCRIBE)};

static const precision *entry(weft_type type) {
  return &types[(unsigned)type < sizeof types / sizeof *types ? type : WEFT_TYPE_DEFAULT];
}

size_t weft_type_size(weft_type type) { return entry(type)->size; }

const char *weft_type_name(weft_type type) { return entry(type)->name; }

const precision *precision_of(weft_type type) { return entry(type)->parts ? entry(type) : NULL; }

bool scalar_is_zero(weft_type type, const void *scalar) {
  return part_at(scalar, type, 0) == 0 && part_at(scalar, type, parts_of(type) - 1) == 0;
}

bool scalar_is_finite(weft_type type, const void *scalar) {
  return isfinite(part_at(scalar, type, 0)) && isfinite(part_at(scalar, type, parts_of(type) - 1));
}
