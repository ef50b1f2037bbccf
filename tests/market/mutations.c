/* A short, seeded run of the fuzz target on every format, and other faults in each. */
#include <stdlib.h>

#include "base/memory.h"
#include "check.h"
#include "cpu/csr/read.h"
#include "fuzz.h"
#include "seeds.h"

static weft_status read_seed(const seed *s, size_t length, weft_market *m) {
  return read_bytes(s->bytes, length, 256, (weft_market_options){.format = s->format}, m);
}

static bool next_seed(int *n, seed *s) {
  while (make_seed((*n)++, s))
    if (READS_ARCHIVES || !s->is_archive) {
      check_context("seed %d", *n - 1);
      return true;
    }
  return false;
}

static bool is_the_matrix(const weft_csr *a) {
  double dense[2][2] = {{0}};
  if (a->rows != 2 || a->cols != 2) return false;
  for (int row = 0; row < 2; row++)
    for (int64_t k = csr_row_start(a, row); k < csr_row_start(a, row + 1); k++)
      dense[row][csr_column(a, k)] = ((const double *)a->values)[k];
  return dense[0][0] == 1.5 && dense[0][1] == 0 && dense[1][0] == -2 && dense[1][1] == 4;
}

TEST(every_format_reads_and_survives_a_failed_allocation) {
  seed s;
  for (int n = 0; next_seed(&n, &s);) {
    bool reached = true;
    for (long nth = 1; reached; nth++) {
      weft_market m;
      memory_fail_at(nth);
      const weft_status status = read_seed(&s, s.length, &m);
      reached = memory_fail_at(0) == 0;
      if (reached)
        CHECK_FAILS(status, WEFT_ERROR_MEMORY, "out of host memory");
      else if (CHECK_OK(status))
        CHECK(is_the_matrix(&m.csr));
      weft_market_free(&m);
    }
  }
}

/* With WEFT_FUZZ_CORPUS set to a folder, the seeds are left there for libFuzzer. */
static void save_seed(const seed *s, int n) {
  char path[4096];
  if (!getenv("WEFT_FUZZ_CORPUS")) return;
  (void)snprintf(path, sizeof path, "%s/seed-%d", getenv("WEFT_FUZZ_CORPUS"), n);
  FILE *file = fopen(path, "wb");
  if (!CHECK(file)) return;
  CHECK(fwrite(s->bytes, 1, s->length, file) == s->length);
  CHECK(fclose(file) == 0);
}

TEST(changed_bytes_give_a_valid_matrix_or_an_error) {
  static const char likely[] = "0123456789,;\"(){}.- \n\0\1\2\3\xFF";
  unsigned short state[3] = {4, 5, 6};
  seed s;
  for (int n = 0; next_seed(&n, &s);) {
    s.bytes[s.length++] = (char)(s.format << 6); /* the fuzz target's options */
    save_seed(&s, n);
    for (int trial = 0; trial < 250; trial++) {
      seed changed = s;
      for (int changes = trial % 3; changes >= 0; changes--) {
        size_t place = 0;
        do place = (size_t)nrand48(state) % s.length;
        while (s.is_archive && (place / 512 % 2 == 0 || place % 512 > 100)); /* the arrays, not the tar */
        changed.bytes[place] = likely[(size_t)nrand48(state) % (sizeof likely - 1)];
      }
      CHECK(LLVMFuzzerTestOneInput((const uint8_t *)changed.bytes, s.length) == 0);
    }
  }
}
