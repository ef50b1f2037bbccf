#include "cuda/algebra/pattern.h"

#include "modules/product_pattern.h"

/* A block's shared memory; and all blocks' bitmaps in device memory, unless one alone is larger. */
enum { SMALL_BITMAP_BYTES = 17 << 10, SHARED_BYTES = 32 << 10, BITMAPS_BYTES = 256 << 20 };

/* A warp packs about so many of b's entries. */
enum { PACKED_ENTRIES = 256 };

/* In the first tier that has tables, a lane takes about so many of a's entries. Later ones give a row a warp.
 */
enum { ENTRIES_A_LANE = 6, SLOTS_A_LANE = 8, LEAST_TABLE_BITS = 6 };

#define GOLDEN_SPREAD 0x9e3779b1U

static const int table_bits[TIER_BITMAP] = {[TIER_TABLE] = 8, 10, 12};

static weft_status cluster_rows(product_run *run) {
  product_plan *plan = &run->plan;
  const csr_matrix *b = &plan->b;
  const int64_t rows_a_warp = PACKED_ENTRIES * b->rows / (b->nnz + 1) + 1;
  TRY(keep_block(run, KEPT_FOR_CLUSTERS,
                 (size_t)b->nnz * sizeof *plan->clusters + (size_t)b->rows * sizeof *plan->spans));
  plan->clusters = run->kept[KEPT_FOR_CLUSTERS];
  plan->spans = (term_span *)(plan->clusters + b->nnz);
  plan->rows_a_warp = rows_a_warp < WARP ? (int)rows_a_warp : WARP;
  return RUN(run->engine, &product_pattern_module, "cluster_rows", *plan,
             .blocks = divide_up(b->rows, (int64_t)plan->rows_a_warp * PRODUCT_THREADS / WARP),
             .threads = PRODUCT_THREADS);
}

static void choose_tables(product_run *run) {
  product_plan *plan = &run->plan;
  const bool is_first = plan->tier == TIER_TABLE;
  choose_groups(run, is_first ? mean_length(&plan->a) / ENTRIES_A_LANE : WARP);
  plan->table_bits = table_bits[plan->tier];
  if (is_first)
    plan->table_bits = bits_for(SLOTS_A_LANE << plan->group_bits, LEAST_TABLE_BITS, plan->table_bits);
  plan->is_in_order = plan->b.cols <= CLUSTER_COLUMNS << plan->table_bits;
  plan->spread = plan->is_in_order ? 1U << (32 - plan->table_bits) : GOLDEN_SPREAD;
  plan->saved = is_first ? run->kept[KEPT_FOR_SAVED] : NULL;
}

/* Where every row goes to the first tables, that takes memory in proportion to a's, and spares filling them
 * twice. */
static weft_status make_room_to_save(product_run *run) {
  product_plan *plan = &run->plan;
  const size_t bundles = (size_t)(plan->a.rows / plan->bundle),
               bytes = bundles * sizeof *plan->saved << (plan->table_bits - 1);
  TRY(keep_block(run, KEPT_FOR_SAVED, bytes + bundles));
  plan->saved = run->kept[KEPT_FOR_SAVED];
  plan->saved_counts = (uint8_t *)plan->saved + bytes;
  return WEFT_OK;
}

static weft_status run_tables(product_run *run, const char *name) {
  const product_plan *plan = &run->plan;
  const int bytes = ((int)sizeof(column_cluster) << plan->table_bits) * (WARP >> plan->group_bits);
  const int fitting = SHARED_BYTES / bytes * WARP;
  const int threads = fitting < PRODUCT_THREADS ? fitting : PRODUCT_THREADS;
  return RUN(run->engine, &product_pattern_module, name, *plan,
             .blocks = blocks_for_items(run, plan->a.rows, threads), .threads = threads,
             .shared_bytes = (size_t)(bytes * (threads / WARP)));
}

static size_t bitmap_bytes(const product_run *run) {
  return (size_t)bitmap_words(run->plan.b.cols) * sizeof(uint32_t);
}

/* Small bitmaps are quicker than the larger tables, which must be sorted. */
static bool has_small_bitmaps(const product_run *run) { return bitmap_bytes(run) <= SMALL_BITMAP_BYTES; }

static bool takes_bitmaps(const product_run *run) {
  return run->plan.tier == TIER_BITMAP || (run->plan.tier > TIER_TABLE && has_small_bitmaps(run));
}

static int bitmap_threads(const product_run *run) {
  const bool many = rows_reaching(run, run->plan.tier) * (PRODUCT_THREADS / WARP) > resident_warps(run);
  return many && has_small_bitmaps(run) ? PRODUCT_THREADS : BITMAP_THREADS;
}

static weft_status run_bitmaps(product_run *run) {
  return RUN(run->engine, &product_pattern_module, "unite_by_bitmap", run->plan, .blocks = run->bitmap_blocks,
             .threads = bitmap_threads(run), .shared_bytes = run->plan.bitmaps ? 0 : bitmap_bytes(run));
}

static weft_status make_bitmaps(product_run *run) {
  const int64_t rows = rows_reaching(run, run->plan.tier),
                resident = resident_warps(run) * WARP / bitmap_threads(run);
  const size_t bytes = bitmap_bytes(run);
  run->bitmap_blocks = rows < resident ? rows : resident;
  if (bytes <= SHARED_BYTES) return WEFT_OK;
  const int64_t affordable = divide_up(BITMAPS_BYTES, (int64_t)bytes);
  if (run->bitmap_blocks > affordable) run->bitmap_blocks = affordable;
  TRY(keep_block(run, KEPT_FOR_BITMAPS, (size_t)run->bitmap_blocks * bytes));
  run->plan.bitmaps = run->kept[KEPT_FOR_BITMAPS];
  return cuda_engine_fill(run->engine, run->plan.bitmaps, 0, (size_t)run->bitmap_blocks * bytes);
}

/* The widest rows are the slowest to count, so a cheap bound comes first if they could be too many. */
static weft_status refuse_early(product_run *run) {
  const product_plan *plan = &run->plan;
  const int64_t known = (int64_t)run->tally.entries;
  if (known + rows_reaching(run, plan->tier) * plan->b.cols <= plan->most_entries) return WEFT_OK;
  TRY(RUN(run->engine, &product_pattern_module, "bound_rows", *plan,
          .blocks = divide_up(plan->a.rows * WARP, PRODUCT_THREADS), .threads = PRODUCT_THREADS));
  TRY(read_tally(run));
  return check_product_size(run->work, known + (int64_t)run->tally.least_entries);
}

static weft_status count_tier(product_run *run) {
  product_plan *plan = &run->plan;
  if (plan->tier == TIER_SHORT)
    return RUN(run->engine, &product_pattern_module, "count_short_rows", *plan,
               .blocks = divide_up(plan->a.rows, PRODUCT_THREADS), .threads = PRODUCT_THREADS);
  if (!plan->clusters) TRY(cluster_rows(run));
  if (!takes_bitmaps(run)) {
    choose_tables(run);
    if (plan->every_row && mean_length(&plan->a) > SHORT_ENTRIES) TRY(make_room_to_save(run));
    return run_tables(run, "count_by_table");
  }
  TRY(refuse_early(run));
  TRY(make_bitmaps(run));
  return run_bitmaps(run);
}

weft_status count_entries(product_run *run) {
  product_plan *plan = &run->plan;
  for (plan->tier = run->first_tier; plan->tier < TIERS && rows_reaching(run, plan->tier); plan->tier++) {
    plan->every_row = plan->tier == run->first_tier;
    TRY(count_tier(run));
    TRY(read_tally(run));
    TRY(check_product_size(run->work, (int64_t)run->tally.entries));
  }
  return scan_counts(run->engine, plan->lengths, plan->a.rows, NULL);
}

static weft_status list_tier(product_run *run) {
  const product_plan *plan = &run->plan;
  if (takes_bitmaps(run)) return run_bitmaps(run);
  choose_tables(run);
  if (!plan->saved) return run_tables(run, "list_by_table");
  return RUN(run->engine, &product_pattern_module, "list_saved", *plan,
             .blocks = divide_up(plan->a.rows << plan->group_bits, PRODUCT_THREADS),
             .threads = PRODUCT_THREADS);
}

weft_status write_columns(product_run *run) {
  product_plan *plan = &run->plan;
  for (plan->tier = TIER_TABLE; plan->tier < TIERS; plan->tier++) {
    const int64_t rows = rows_reaching(run, plan->tier) - rows_reaching(run, plan->tier + 1);
    plan->every_row = rows == plan->a.rows;
    if (rows) TRY(list_tier(run));
  }
  return WEFT_OK;
}
