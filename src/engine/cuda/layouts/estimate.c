#include "cuda/layouts/estimate.h"

#include <math.h>

planner planner_for(const matrix_profile *profile, const device_limits *limits) {
  const double nnz = (double)profile->nnz, rows = (double)profile->rows,
               x_bytes = (double)profile->cols * profile->value_bytes;
  const double clock = fmax(1, limits->clock_khz);
  const double peak = 2 * fmax(1, limits->memory_clock_khz) * fmax(1, limits->memory_bus_bits) / 8;
  const bool has_long_rows = nnz > LONG_MEAN_ROW * (rows - (double)profile->empty_rows);
  const double mean_row = nnz / fmax(1, rows);
  return (planner){.has_long_rows = has_long_rows,
                   .scattered_nearby = profile->few_sectors > NEARBY_REUSE * profile->sectors &&
                                       profile->lines > NEARBY_LINES &&
                                       (double)profile->longest_row < NEARBY_SKEW * mean_row,
                   .share = nnz / limits->multiprocessors,
                   .matrix = profile,
                   .limits = limits,
                   .cycles_a_microsecond = clock / 1000,
                   .bytes_a_cycle = BANDWIDTH_REACHED * peak / clock / limits->multiprocessors,
                   .nnz = nnz,
                   .rows = rows,
                   .mean_row = mean_row,
                   .warp_neighbours = has_long_rows ? profile->neighbours : 0,
                   .x_bytes = fmax(1, x_bytes),
                   .vector_bytes = fmin(x_bytes, nnz * SECTOR_BYTES) + rows * profile->value_bytes,
                   .value_bytes = profile->value_bytes,
                   .stored_bytes = stored_bytes(profile->codec, profile->value_bytes),
                   .small = nnz < SMALL_ENTRIES * limits->multiprocessors};
}

double microseconds(const planner *p, double cycles, double launches) {
  return cycles / p->limits->multiprocessors / p->cycles_a_microsecond + launches * LAUNCH_MICROSECONDS;
}

double overlapped(double memory, double l2, double issue) {
  return pow(pow(memory, 4) + pow(l2, 4) + pow(issue, 4), 0.25);
}

plan start_plan(const planner *p, double matrix_bytes) {
  const bool streaming = matrix_bytes + p->vector_bytes > STREAMING_SHARE * p->limits->l2_bytes;
  const bool heavy_vectors = p->vector_bytes > HEAVY_VECTORS * p->limits->l2_bytes;
  return (plan){.gather = WEFT_GATHER_PLAIN,
                .direction = !streaming      ? DIRECTION_FORWARDS
                             : heavy_vectors ? DIRECTION_BACKWARDS
                                             : DIRECTION_ALTERNATING,
                .bytes_allowed = BYTES_ALLOWED,
                .streaming = streaming};
}

/* A power of the entries, through the survey's two counts; and less for as much of x as the L1 cache holds.
 */
double sectors_among(const planner *p, double entries) {
  const matrix_profile *m = p->matrix;
  const double power =
      m->few_sectors > m->sectors ? log(m->sectors / m->few_sectors) / log(LOCALITY_PARTS) : 0;
  const double sectors = fmin(1, m->sectors * pow(fmax(1, entries) / LOCALITY_STRETCH, power));
  const double missed = 1 - L1_KEEPS * p->limits->shared_per_multiprocessor / p->x_bytes;
  return fmin(sectors, fmax(sectors * missed, p->x_bytes / SECTOR_BYTES / fmax(1, p->share)));
}

double gather_cycles(const planner *p, double sectors) {
  const double missed = fmax(0, 1 - L2_KEEPS * p->limits->l2_bytes / p->x_bytes);
  const double repeats = fmax(0, sectors * p->nnz - p->x_bytes / SECTOR_BYTES);
  return sectors * p->nnz * SECTOR_CYCLES + repeats * missed * SECTOR_BYTES / p->bytes_a_cycle;
}
