/* The memory that making a transpose takes at its peak, as Linux counts it. */
#include <malloc.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/precision.h"
#include "base/threads.h"
#include "check.h"
#include "sample.h"

enum { ENTRIES = 1 << 22, MANY_THREADS = 32 };

/* Starts the peak afresh, with no free memory that could be used again unseen. */
static bool reset_peak(void) {
  malloc_trim(0);
  FILE *file = fopen("/proc/self/clear_refs", "w");
  if (!file) return false;
  const bool written = fputs("5", file) >= 0;
  return fclose(file) == 0 && written;
}

static double peak_bytes(void) {
  FILE *file = fopen("/proc/self/status", "r");
  char line[256];
  double kilobytes = 0;
  while (file && fgets(line, sizeof line, file))
    if (strncmp(line, "VmHWM:", 6) == 0) kilobytes = strtod(line + 6, NULL);
  if (file) (void)fclose(file);
  return 1024 * kilobytes;
}

typedef enum { SORTED, TWO_RUNS, SHUFFLED, CROWDED, MIRRORED } spread;

typedef struct {
  int64_t rows, cols;
  spread spread;
} shape;

/* The entries are dealt evenly to the rows. A mirrored matrix has them on its antidiagonal. */
static int32_t column_of(const shape *s, int64_t row, int64_t i, int64_t length, uint64_t *seed) {
  switch (s->spread) {
  case SORTED: return (int32_t)((i * s->cols + random_below(seed, s->cols)) / length);
  case TWO_RUNS: return (int32_t)((2 * i % length * s->cols + random_below(seed, s->cols)) / length);
  case SHUFFLED: return (int32_t)random_below(seed, s->cols);
  case CROWDED: return (int32_t)random_below(seed, 1000);
  default: return (int32_t)(s->cols - 1 - row);
  }
}

static weft_matrix *matrix_of(weft_engine *engine, const shape *s, weft_type type) {
  int32_t *offsets = test_allocate(s->rows + 1, sizeof *offsets),
          *columns = test_allocate(ENTRIES, sizeof *columns);
  void *values = test_allocate(ENTRIES, weft_type_size(type));
  uint64_t seed = 1;
  for (int64_t row = 0; row < s->rows; row++) {
    const int64_t start = offsets[row], end = ((row + 1) * ENTRIES + s->rows / 2) / s->rows;
    offsets[row + 1] = (int32_t)end;
    for (int64_t k = start; k < end; k++) {
      columns[k] = column_of(s, row, k - start, end - start, &seed);
      set_part(values, type, k, s->spread == MIRRORED ? 0.1 : creal(random_number(&seed)));
    }
  }
  weft_matrix *a = NULL;
  const weft_csr csr = {.rows = s->rows,
                        .cols = s->cols,
                        .nnz = ENTRIES,
                        .row_offsets = offsets,
                        .columns = columns,
                        .values = values,
                        .value_type = type};
  CHECK_OK(weft_matrix_from_csr(engine, &csr, NULL, &a));
  free(offsets);
  free(columns);
  free(values);
  return a;
}

static bool stays_in_bounds(const shape *s, weft_type type) {
  weft_engine *engine = NULL;
  if (!CHECK_OK(weft_engine_create("cpu", &engine))) return false;
  weft_matrix *a = matrix_of(engine, s, type);
  const double csr_bytes = 4 * (double)(s->rows + 1) + ENTRIES * (double)(4 + weft_type_size(type));
  const double before = reset_peak() ? peak_bytes() : 0;
  const bool made = CHECK_OK(weft_matrix_prepare(engine, a, WEFT_OP_TRANSPOSE));
  const double times = (peak_bytes() - before) / csr_bytes;
  printf("%9ld x %10ld, spread %d, %s: %.2f\n", (long)s->rows, (long)s->cols, s->spread, weft_type_name(type),
         times);
  weft_matrix_destroy(a);
  weft_engine_destroy(engine);
  return made && times > 0.5 && times <= 2.5;
}

/* In a process of its own, so that the heap has nothing left of other cases. */
static void check_peak(const shape *s, weft_type type) {
  const pid_t child = fork();
  if (child == 0) {
    const bool passes = stays_in_bounds(s, type);
    (void)fflush(stdout);
    _exit(!passes);
  }
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

TEST(a_transpose_of_any_shape_peaks_at_two_and_a_half_times_the_csr) {
#ifdef __SANITIZE_ADDRESS__
  SKIP("the sanitizer keeps memory that has been freed");
#endif
  static const shape shapes[] = {{ENTRIES, 100, SHUFFLED},
                                 {ENTRIES / 16, ENTRIES / 16, SHUFFLED},
                                 {ENTRIES, ENTRIES, SHUFFLED},
                                 {5 * ENTRIES, 5 * ENTRIES, MIRRORED},
                                 {1000, ENTRIES / 20, SORTED},
                                 {1000, ENTRIES / 20 * 9, SORTED},
                                 {100, ENTRIES / 4, TWO_RUNS},
                                 {100, ENTRIES / 2, TWO_RUNS},
                                 {1000, ENTRIES / 10 * 7, SORTED},
                                 {1000, ENTRIES, SORTED},
                                 {1, 3 * ENTRIES, SHUFFLED},
                                 {5, 3 * ENTRIES, SORTED},
                                 {ENTRIES / 4, 20 * ENTRIES, SHUFFLED},
                                 {1000, 100 * ENTRIES, SORTED},
                                 {1000, INT32_MAX - 1, SHUFFLED},
                                 {1000, INT32_MAX - 1, CROWDED}};
  if (!reset_peak()) SKIP("this kernel cannot reset a process's peak");
  threads_assume_cores(MANY_THREADS);
  omp_set_num_threads(MANY_THREADS);
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    check_peak(&shapes[i], WEFT_F32);
    check_peak(&shapes[i], WEFT_F64);
  }
}

int main(void) { return check_run(NULL); }
