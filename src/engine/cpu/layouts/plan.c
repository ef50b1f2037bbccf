#include "cpu/layouts/plan.h"

#include <stdio.h>

#include "cpu/layouts/cut.h"

/* The smallest caches that are common, in bytes. */
enum { LINE = CACHE_LINE, L1 = 32 << 10, L2 = 512 << 10, L3 = 16 << 20 };

enum { SAMPLES = 8, SAMPLE_ENTRIES = 8 * L2 / LINE };

/* What cutting a row once more costs, in reads of x that miss L2; and the least gain worth having. */
static const double PIECE_COST = 0.8, LEAST_GAIN = 0.05;

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return value < low ? low : value > high ? high : value;
}

/* Where most rows are empty, bands are taller, so that the encoding grows with the entries and not the rows.
 */
static cpu_plan with_filled_bands(const csr_matrix *csr, cpu_plan plan) {
  enum { LEAST_ENTRIES = 128 };
  const int64_t rows = clamp(csr->rows / (csr->nnz + 1) * LEAST_ENTRIES, 0, MAX_BAND_ROWS);
  if (rows <= plan.band_rows) return plan;
  plan.band_rows = (int32_t)rows;
  plan.task_work += rows;
  return plan;
}

/* A band's sums stay in L1. Tasks are large enough to pad little, and many enough to share out. */
static cpu_plan plan_slices(const csr_matrix *csr, int64_t size) {
  return (cpu_plan){.band_rows = (int32_t)(L1 / 2 / size),
                    .task_work = clamp((csr->rows + csr->nnz) / 64, 4096, 32768),
                    .forecasts = csr->cols * size > 2 * L2,
                    .dictionaries = csr->nnz * size > L3 && size > 4,
                    .prefetches = csr->nnz * (size + 2) + (csr->rows + csr->cols) * size > L3};
}

/* A band's sums and a panel of x stay in L2. */
static cpu_plan plan_panels(const csr_matrix *csr, int64_t size) {
  cpu_plan plan = plan_slices(csr, size);
  plan.band_rows = (int32_t)(L2 / 4 / size);
  plan.panel_columns = (int32_t)(L2 / 2 / size);
  plan.task_work = clamp((csr->rows + csr->nnz) / 32, 4096, 1 << 20);
  return plan;
}

/* All are for each entry. */
typedef struct {
  double misses;         /* of L2 by reads of x, row after row */
  double panel_misses;   /* at most, when each band reads each line once */
  double further_pieces; /* from cutting rows between panels */
} locality;

/* Plays stretches of the columns through a direct-mapped cache, and counts once it is warm. */
static locality measure_locality(const csr_matrix *csr, const cpu_plan *panels, int64_t size) {
  const int64_t stretch = clamp(csr->nnz / SAMPLES, 0, SAMPLE_ENTRIES), warm = stretch / 2;
  uint16_t tags[L2 / LINE] = {0};
  int64_t misses = 0, crossings = 0;
  for (int64_t sample = 0; sample < SAMPLES; sample++)
    for (int64_t i = 1; i < stretch; i++) {
      const int64_t k = csr->nnz / SAMPLES * sample + i;
      const uint64_t line = (uint64_t)(column_at(csr, k) * size) / LINE;
      const uint16_t tag = (uint16_t)(line / (L2 / LINE) + 1);
      if (i >= warm) {
        misses += tags[line % (L2 / LINE)] != tag;
        crossings +=
            (column_at(csr, k) ^ column_at(csr, k - 1)) >= panels->panel_columns; /* a power of two */
      }
      tags[line % (L2 / LINE)] = tag;
    }

  const double counted = (double)(SAMPLES * (stretch - warm)), nnz = (double)csr->nnz;
  const double lines = (double)(csr->cols * size) / LINE;
  const double further_pieces = (double)crossings / counted - (double)csr->rows / nnz;
  return (locality){(double)misses / counted, lines * (double)count_bands(csr, panels) / nnz,
                    further_pieces > 0 ? further_pieces : 0};
}

static weft_layout choose_layout(const csr_matrix *csr, int64_t size, char *reason, size_t reason_bytes) {
  if (csr->cols * size <= 2 * L2 || csr->nnz < SAMPLE_ENTRIES) {
    snprintf(reason, reason_bytes, "x is read from the nearer caches as it is");
    return WEFT_LAYOUT_SLICES;
  }
  const cpu_plan panels = plan_panels(csr, size);
  const locality l = measure_locality(csr, &panels, size);
  const double saved = l.misses > l.panel_misses ? l.misses - l.panel_misses : 0;
  snprintf(reason, reason_bytes,
           "of 100 reads of x, %d miss the cache; panels save %d of those, for %d more pieces of rows",
           (int)(100 * l.misses), (int)(100 * saved), (int)(100 * l.further_pieces));
  return saved - PIECE_COST * l.further_pieces > LEAST_GAIN ? WEFT_LAYOUT_PANELS : WEFT_LAYOUT_SLICES;
}

cpu_plan cpu_plan_for(const csr_matrix *csr, weft_layout wanted, weft_matrix_facts *facts) {
  const int64_t size = (int64_t)weft_type_size(csr->type);
  snprintf(facts->reason, sizeof facts->reason, "asked for");
  facts->layout = wanted ? wanted : choose_layout(csr, size, facts->reason, sizeof facts->reason);
  return with_filled_bands(csr, facts->layout == WEFT_LAYOUT_PANELS ? plan_panels(csr, size)
                                                                    : plan_slices(csr, size));
}
