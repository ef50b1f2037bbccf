#include "cuda/layouts/refresh.h"

#include "cuda/csr/entries.h"
#include "cuda/layouts/encoding.h"
#include "modules/entries.h"

static weft_status refresh_values(cuda_engine *engine, const cuda_matrix *matrix, const void *values) {
  for (int i = 0; i < matrix->map_count; i++) {
    const update_map *map = &matrix->maps[i];
    value_refresh refresh = {
        .map = *map, .values = matrix->source, .plane_length = map->length / map->planes};
    refresh.values.values = values;
    while (map->planes << (refresh.stretch_bits + 1) <= BLOCK_REFRESHES) refresh.stretch_bits++;
    TRY(RUN(engine, &entries_module, "refresh_values", refresh,
            .blocks = divide_up(refresh.plane_length, 1 << refresh.stretch_bits),
            .threads = ENCODER_THREADS));
  }
  return WEFT_OK;
}

weft_status load_refresh(void) {
  kernel loaded;
  TRY(kernel_load(&entries_module, "refresh_values", &loaded));
  return kernel_load(&entries_module, "fence", &loaded);
}

/* No multiply may follow before the fence has. */
static weft_status refresh(cuda_engine *engine, backend_matrix *const *matrices, int count,
                           const void *values) {
  value_source source = ((const cuda_matrix *)matrices[0])->source;
  const int nothing = 0;
  source.values = values;
  TRY(stage_source(engine, &source));
  for (int i = 0; i < count; i++) {
    cuda_matrix *matrix = (cuda_matrix *)matrices[i];
    TRY(cuda_engine_keep(engine, &matrix->owners));
    TRY(refresh_values(engine, matrix, source.values));
  }
  return RUN(engine, &entries_module, "fence", nothing, .blocks = 1, .threads = WARP);
}

weft_status cuda_refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                         const void *values, bool *captured) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  const weft_status status = refresh(self, matrices, count, values);
  *captured = self->capturing && status == WEFT_OK;
  return cuda_engine_end(self, status);
}
