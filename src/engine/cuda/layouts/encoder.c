#include "cuda/layouts/encoder.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "kernels/csr/survey.h"
#include "modules/survey.h"
#include "modules/values.h"

static weft_status check_room(int count, int most, const char *what) {
  return count < most ? WEFT_OK
                      : FAIL(WEFT_ERROR_UNSUPPORTED, "an encoding needs more than %d %s", most, what);
}

static void add_block(encoder *e, size_t bytes, int64_t *tally, void *block) {
  e->matrix->blocks[e->matrix->block_count++] = block;
  *tally += (int64_t)bytes;
}

static weft_status keep(encoder *e, size_t bytes, int64_t *tally, void **block) {
  TRY(check_room(e->matrix->block_count, MOST_BLOCKS, "arrays"));
  TRY(cuda_engine_allocate(e->engine, AS_LASTING, bytes, block));
  add_block(e, bytes, tally, *block);
  e->engine->must_wait = true;
  return WEFT_OK;
}

void encoder_adopt(encoder *e, size_t bytes, void **block) {
  add_block(e, bytes, &e->matrix->bytes, *block);
  *block = NULL;
}

weft_status encoder_keep(encoder *e, size_t bytes, void **block) {
  return keep(e, bytes, &e->matrix->bytes, block);
}

weft_status encoder_add_launch(encoder *e, launch_recipe next) {
  TRY(check_room(e->matrix->launch_count, MOST_LAUNCHES, "launches"));
  e->matrix->launches[e->matrix->launch_count++] = next;
  return WEFT_OK;
}

weft_status encoder_mark_empty_rows(encoder *e) {
  row_marking marking = {.csr = e->found->csr};
  TRY(KEEP(e, marking.bits, divide_up(marking.csr.rows, WARP)));
  e->matrix->empty_rows = marking.bits;
  return RUN_THREADS(e->engine, &survey_module, "mark_empty_rows", marking, marking.csr.rows);
}

void encoder_describe(encoder *e, const char *format, ...) {
  char *text = e->facts->encoding;
  const size_t used = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text + used, sizeof e->facts->encoding - used, format, arguments);
  va_end(arguments);
}

weft_status encoder_store_table(encoder *e) {
  static const char *const words[CODEC_COUNT] = {[CODEC_constant] = "one value",
                                                 [CODEC_dictionary] = "8-bit dictionary values",
                                                 [CODEC_integer] = "16-bit integer values",
                                                 [CODEC_halved] = "half-width values",
                                                 [CODEC_plain] = "full-width values"};
  const matrix_profile *profile = &e->found->profile;
  values_view view = {.csr = e->found->csr, .survey = e->found->values};
  encoder_describe(e, "%s", words[profile->codec]);
  e->values = (value_store){.table_entries = profile->table_entries, .streaming = e->plan->streaming};
  if (!profile->table_entries) return WEFT_OK;
  TRY(encoder_keep(e, (size_t)profile->table_entries * profile->value_bytes, &view.stored));
  e->values.table = view.stored;
  return RUN(e->engine, &values_module, "values_table", view, .blocks = 1, .threads = VALUE_SLOTS);
}

static weft_status keep_map(encoder *e, int64_t length, values_view *view) {
  cuda_matrix *matrix = e->matrix;
  const int parts = view->csr.parts;
  TRY(check_room(matrix->map_count, MOST_MAPS, "maps of values"));
  view->origins = e->request->csr->origins;
  view->map.is_64 = 2 * matrix->source.count > INT32_MAX;
  TRY(keep(e, indices_bytes(&view->map, length), &matrix->update_bytes, &view->map.data));
  matrix->maps[matrix->map_count++] =
      (update_map){.origins = view->map,
                   .stored = view->stored,
                   .length = length,
                   .planes = 1,
                   .parts = parts,
                   .part_bytes = stored_bytes(view->codec, parts * view->csr.part_bytes) / parts};
  return WEFT_OK;
}

weft_status encoder_keep_values(encoder *e, int64_t places, values_view *view, value_store *store) {
  const matrix_profile *profile = &e->found->profile;
  const int64_t bytes = places * stored_bytes(profile->codec, profile->value_bytes);
  *view = (values_view){.csr = e->found->csr, .survey = e->found->values, .codec = profile->codec};
  *store = e->values;
  if (!bytes) return WEFT_OK;
  TRY(encoder_keep(e, (size_t)bytes, &view->stored));
  store->data = view->stored;
  return e->request->options->updatable ? keep_map(e, places, view) : WEFT_OK;
}

weft_status encoder_store_values(encoder *e, index_array sources, int64_t lanes, int slots, int run,
                                 value_store *store) {
  values_view view;
  TRY(encoder_keep_values(e, lanes * slots * run, &view, store));
  view.sources = sources;
  view.lanes = lanes;
  view.lane_slots = slots;
  view.run = run;
  return view.stored ? RUN_THREADS(e->engine, &values_module, "values_store", view, lanes) : WEFT_OK;
}
