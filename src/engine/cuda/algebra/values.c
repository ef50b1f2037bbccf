#include "cuda/algebra/values.h"

#include <math.h>

#include "modules/product_pattern.h"
#include "modules/product_values.h"

/* Shared memory should hold a row that is so much longer than the mean, and a warp's short rows likewise. */
#define WINDOW_MARGIN 1.5
#define STAGING_MARGIN 1.05
enum { STAGING_BYTES = 56 << 10 };

/* Groups share a row if it has several windows. If rows are too few to fill the device, windows are narrowed
 * to that end, but only if rows have so many entries in a, since each group goes through them all. */
enum { NARROWED_ROW_ENTRIES = 64, NARROWEST_WINDOW = 8, MOST_SHARING_BITS = 5 };

/* A term of a batch takes up to 40 bytes. */
enum { TERMS_A_MULTIPROCESSOR = 1 << 15 };

static weft_status add_batch(product_run *run, term_list *list) {
  cuda_engine *engine = run->engine;
  module *kernels = &product_values_modules[run->plan.a.type];
  const int mark = engine->borrowed_count;
  index_array order = {0};
  TRY(RUN_THREADS(engine, kernels, "list_long_terms", *list, list->count));
  TRY(sort_positions(engine, (index_array){.data = list->columns}, list->count, 1, run->plan.b.cols, &order));
  list->order = order.data;
  TRY(RUN_THREADS(engine, kernels, "add_long_terms", *list, list->count));
  cuda_engine_give_back(engine, mark);
  return WEFT_OK;
}

static weft_status add_long_rows(product_run *run) {
  cuda_engine *engine = run->engine;
  const csr_matrix *a = &run->plan.a;
  term_list list = {.plan = run->plan};
  int64_t terms = 0, batch = (int64_t)engine->gpu->limits.multiprocessors * TERMS_A_MULTIPROCESSOR;
  TRY(BORROW(engine, list.first_terms, a->nnz + 1));
  TRY(BORROW(engine, list.entry_rows, a->nnz));
  TRY(RUN_THREADS(engine, &product_pattern_module, "count_long_terms", list, a->nnz));
  TRY(scan_counts(engine, list.first_terms, a->nnz, &terms));
  if (batch > terms) batch = terms;
  TRY(BORROW(engine, list.rows, batch));
  TRY(BORROW(engine, list.columns, batch));
  TRY(cuda_engine_borrow(engine, (size_t)batch * weft_type_size(a->type), &list.values));
  for (; list.first < terms; list.first += batch) {
    list.count = (int32_t)(terms - list.first < batch ? terms - list.first : batch);
    TRY(add_batch(run, &list));
  }
  return read_tally(run);
}

static void share_rows(product_run *run) {
  product_plan *plan = &run->plan;
  const double windows = mean_length(&plan->c) / plan->window;
  const double to_fill_device = (double)resident_warps(run) / 4 * plan->bundle / (double)plan->a.rows;
  const bool narrows = mean_length(&plan->a) > NARROWED_ROW_ENTRIES && to_fill_device > 1;
  plan->narrowest = narrows ? NARROWEST_WINDOW : plan->window;
  plan->sharing_bits =
      bits_for(fmax(narrows ? to_fill_device : 0, windows > 1 ? LONG_WINDOWS : 0), 0, MOST_SHARING_BITS);
}

static weft_status add_in_windows(product_run *run) {
  product_plan *plan = &run->plan;
  const int64_t rows = plan->a.rows;
  const double places = WINDOW_MARGIN * mean_length(&plan->c);
  plan->tier = TIER_TABLE;
  plan->every_row = run->first_tier != TIER_SHORT;
  choose_groups(run, fmax(mean_length(&plan->b), places * WARP / WARP_PLACES));
  plan->window = WARP_PLACES / WARP << plan->group_bits;
  if (plan->every_row && 2 * places <= plan->window) plan->window /= 2; /* which leaves room for more warps */
  share_rows(run);
  const bool bundled = plan->bundle > 1;
  const int bytes = window_bytes(plan->window, plan->group_bits,
                                 (int)weft_type_size(plan->a.type) * (bundled ? MOST_BUNDLED : 1),
                                 plan->run > 1 ? MOST_BUNDLED : 1);
  const int threads = bundled ? PRODUCT_THREADS / 2 : PRODUCT_THREADS;
  const char *name = plan->run > 1 ? "add_in_blocks" : bundled ? "add_in_bundles" : "add_in_windows";
  TRY(RUN(run->engine, &product_values_modules[plan->a.type], name, *plan,
          .blocks = blocks_for_items(run, rows / plan->bundle << plan->sharing_bits, threads),
          .threads = threads, .shared_bytes = (size_t)bytes * (threads >> plan->group_bits)));
  return read_tally(run);
}

weft_status merge_short_rows(product_run *run) {
  product_plan *plan = &run->plan;
  const int entry_bytes = (int)(sizeof(int32_t) + weft_type_size(plan->a.type)) * (PRODUCT_THREADS / WARP);
  plan->staged =
      (int)fmin(STAGING_MARGIN * WARP * mean_length(&plan->c) + WARP, (double)STAGING_BYTES / entry_bytes);
  TRY(RUN(run->engine, &product_values_modules[plan->a.type], "merge_short_rows", *plan,
          .blocks = divide_up(plan->a.rows, PRODUCT_THREADS), .threads = PRODUCT_THREADS,
          .shared_bytes = (size_t)(staged_place(plan->staged) * entry_bytes)));
  return plan->is_new ? WEFT_OK : read_tally(run);
}

weft_status add_values(product_run *run) {
  TRY(rows_reaching(run, TIER_TABLE) ? add_in_windows(run) : cuda_engine_wait(run->engine));
  if (run->tally.long_rows) TRY(add_long_rows(run));
  return run->tally.outside ? fault_outside_pattern((int64_t)~run->tally.outside) : WEFT_OK;
}
