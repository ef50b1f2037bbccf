#include "cpu/triangular/plan.h"

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/host.h"

/* Work counts entries and rows. A block ends where a row does not need the last, as a grid's line does, so
 * that the blocks of different lines do not wait for each other. */
enum { LEAST_BLOCK_WORK = 256, MOST_BLOCK_WORK = 1024, THREAD_WORK = 4096, PARALLEL_ENTRIES = 1 << 16 };

/* The position in the triangle of the row's nth entry, counting towards the diagonal. */
static int64_t nth_entry(const triangle *t, int64_t row, int64_t n) {
  return t->upper ? end_of_entries(t, row) - 1 - n : first_entry(t, row) + n;
}

static int32_t highest_of(const triangle *t, int64_t row, const int32_t *of_rows) {
  const int32_t *columns = host_columns(&t->a);
  int32_t highest = 0;
  for (int64_t k = first_entry(t, row), end = end_of_entries(t, row); k < end; k++)
    if (of_rows[columns[k]] > highest) highest = of_rows[columns[k]];
  return highest;
}

static bool needs_last_row(const triangle *t, const backend_triangle *plan, int64_t step) {
  const int64_t length = plan->starts[step + 1] - plan->starts[step];
  return length &&
         host_columns(&t->a)[nth_entry(t, row_at_step(t, step), length - 1)] == row_at_step(t, step - 1);
}

static void cut_blocks(const triangle *t, backend_triangle *plan) {
  int64_t work = MOST_BLOCK_WORK, chained = 0;
  for (int32_t step = 0; step < plan->rows; step++) {
    const bool follows = needs_last_row(t, plan, step);
    chained += follows;
    if (work >= MOST_BLOCK_WORK || (work >= LEAST_BLOCK_WORK && !follows)) {
      plan->block_starts[plan->blocks++] = step;
      work = 0;
    }
    work += plan->starts[step + 1] - plan->starts[step] + 1;
  }
  plan->block_starts[plan->blocks] = (int32_t)plan->rows;
  plan->in_chains = 10 * chained >= 9 * plan->rows;
}

static weft_status find_waves(arena *scratch, array_store *store, const triangle *t, backend_triangle *plan) {
  int32_t *of_rows = NULL, *of_blocks = NULL;
  TRY(TAKE_FILLED(scratch, of_rows, plan->rows, 0));
  TRY(TAKE(scratch, of_blocks, plan->blocks));
  for (int32_t block = 0; block < plan->blocks; block++) {
    const int32_t first = plan->block_starts[block], end = plan->block_starts[block + 1];
    int32_t wave = 0;
    for (int32_t step = first; step < end; step++) {
      const int32_t earliest = highest_of(t, row_at_step(t, step), of_rows);
      if (earliest > wave) wave = earliest;
    }
    for (int32_t step = first; step < end; step++) of_rows[row_at_step(t, step)] = wave + 1;
    of_blocks[block] = wave;
    if (wave >= plan->waves) plan->waves = wave + 1;
  }
  TRY(KEEP(scratch->engine, store, plan->by_wave, plan->blocks));
  TRY(KEEP(scratch->engine, store, plan->wave_starts, plan->waves + 1));
  TRY(engine_sort(scratch->engine, of_blocks, plan->blocks, plan->waves, plan->by_wave));
  plan->wave_starts[0] = 0;
  for (int32_t i = 0; i < plan->blocks; i++) plan->wave_starts[of_blocks[plan->by_wave[i]] + 1] = i + 1;
  plan->most_threads = (int)((plan->starts[plan->rows] + plan->rows) / THREAD_WORK / plan->waves);
  return WEFT_OK;
}

weft_status cpu_triangle_analyse(arena *scratch, array_store *store, const triangle *t, int32_t *levels,
                                 analysed_triangle *made) {
  weft_engine *engine = scratch->engine;
  const int64_t rows = t->a.rows;
  TRY(ALLOCATE(made->plan, 1));
  backend_triangle *plan = made->plan;
  *plan = (backend_triangle){
      .rows = rows, .type = t->a.type, .upper = t->upper, .sources = t->sources, .places = t->places};
  TRY(KEEP(engine, store, plan->starts, rows + 1));
  for (int64_t step = 0; step < rows; step++) {
    const int64_t row = row_at_step(t, step);
    levels[row] = highest_of(t, row, levels) + 1;
    if (levels[row] > made->levels) made->levels = levels[row];
    plan->starts[step] = made->entries;
    made->entries += end_of_entries(t, row) - first_entry(t, row);
  }
  plan->starts[rows] = made->entries;
  TRY(KEEP(engine, store, plan->columns, made->entries));
  TRY(store_take(engine, store, (size_t)made->entries * value_size(&t->a), &plan->values));
  if (!t->unit_diagonal) TRY(store_take(engine, store, (size_t)rows * value_size(&t->a), &plan->inverses));
  TRY(KEEP(engine, store, plan->block_starts, (made->entries + rows) / LEAST_BLOCK_WORK + 2));
  cut_blocks(t, plan);
  return find_waves(scratch, store, t, plan);
}

weft_status cpu_triangle_load(backend_engine *engine, const backend_triangle *plan, const triangle *t) {
  const size_t size = value_size(&t->a);
  (void)engine;
#pragma omp parallel for schedule(static) num_threads(threads_if(t->a.nnz >= PARALLEL_ENTRIES))
  for (int64_t step = 0; step < plan->rows; step++) {
    const int64_t row = row_at_step(t, step);
    for (int64_t to = plan->starts[step]; to < plan->starts[step + 1]; to++) {
      const int64_t from = nth_entry(t, row, to - plan->starts[step]);
      const int32_t column = host_columns(&t->a)[from];
      plan->columns[to] = t->places ? t->places[column] : column;
      copy_value((char *)plan->values + to * size, (char *)t->a.values + from * size, size);
    }
    if (plan->inverses)
      copy_value((char *)plan->inverses + step * size, (char *)t->inverses + row * size, size);
  }
  return WEFT_OK;
}
