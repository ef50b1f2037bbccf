/* Seeded random files, large enough for every parallel path. */
#include <locale.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "check.h"
#include "cpu/csr/read.h"
#include "formats/coo.h"
#include "reading.h"

enum { SIDE = 300, ENTRIES = 70000 };

static double expected[SIDE][SIDE]; /* 0 if nothing is stored */
static char file[ENTRIES * 48];

static uint64_t draw(void) {
  static unsigned short state[3] = {1, 2, 3};
  return (uint64_t)jrand48(state) << 32 ^ (uint32_t)jrand48(state);
}

/* Returns the number of lines. */
static int make_file(weft_symmetry symmetry, bool by_rows) {
  static const char *const ends[] = {"\n", "\r\n", "\r", " \n% a comment\n"};
  const double sign = symmetry == WEFT_SYMMETRY_SKEW ? -1 : 1;
  int lines = 2;
  memset(expected, 0, sizeof expected);
  char *out = file + sprintf(file, "%%%%MatrixMarket matrix coordinate real %s\n%d %d %d\n",
                             weft_symmetry_name(symmetry), SIDE, SIDE, ENTRIES);
  for (int k = 0; k < ENTRIES; k++) {
    const int row = 1 + (by_rows ? k * (SIDE - 2) / ENTRIES : (int)(draw() % (SIDE - 2)));
    const int column = (int)(draw() % (symmetry ? row : SIDE)), end = (int)(draw() % 4);
    const double value = ldexp((double)(draw() | 1), -(int)(draw() % 90));
    expected[row][column] += value;
    if (symmetry) expected[column][row] += sign * value;
    out += sprintf(out, "%d %d %.17g%s", row + 1, column + 1, value, ends[end]);
    lines += 1 + (end == 3);
  }
  return lines;
}

static bool is_expected(const weft_csr *a) {
  int64_t k = 0;
  for (int row = 0; row < SIDE; row++) {
    for (int column = 0; column < SIDE; column++) {
      if (expected[row][column] == 0) continue;
      if (k == a->nnz || csr_column(a, k) != column ||
          ((const double *)a->values)[k] != expected[row][column])
        return false;
      k++;
    }
    if (csr_row_start(a, row + 1) != k) return false;
  }
  return k == a->nnz;
}

TEST(any_number_of_threads_gives_the_serial_sums) {
  const int threads_before = omp_get_max_threads();
  for (weft_symmetry symmetry = 0; symmetry <= WEFT_SYMMETRY_SKEW; symmetry++)
    for (int by_rows = 0; by_rows < 2; by_rows++) {
      make_file(symmetry, by_rows);
      for (int threads = 1; threads <= 5; threads += 2) {
        weft_market m;
        omp_set_num_threads(threads);
        if (CHECK_OK(read_text(file, (weft_market_options){0}, &m)))
          CHECK(is_expected(&m.csr) && m.symmetry == symmetry);
        weft_market_free(&m);
      }
    }
  omp_set_num_threads(threads_before);
}

TEST(a_late_fault_has_its_line) {
  char place[64];
  weft_market m;
  (void)snprintf(place, sizeof place, "line %d: more entries", make_file(WEFT_SYMMETRY_GENERAL, false) + 1);
  (void)stpcpy(file + strlen(file), "1 1 1\nx\n");
  CHECK_FAILS(read_text(file, (weft_market_options){0}, &m), WEFT_ERROR_FORMAT, place);
}

TEST(each_allocation_may_fail) {
  for (long nth = 1;; nth++) {
    weft_market m;
    memory_fail_at(nth);
    const weft_status status =
        read_text(COORDINATE("real symmetric") "2 2 3\n2 2 1\n2 1 3\n2 1 4\n", (weft_market_options){0}, &m);
    const bool reached = memory_fail_at(0) == 0;
    weft_market_free(&m);
    if (!reached) {
      CHECK(status == WEFT_OK && nth > 5);
      return;
    }
    CHECK_FAILS(status, WEFT_ERROR_MEMORY, "out of host memory");
  }
}

static void check_rounding(const char *number) {
  char text[256];
  weft_market m;
  (void)snprintf(text, sizeof text, "%s1 1\n%s\n", ARRAY("real general"), number);
  for (weft_type type = WEFT_F32; type <= WEFT_F64; type++) {
    const double want = type == WEFT_F32 ? strtof(number, NULL) : strtod(number, NULL);
    const weft_status status =
        read_bytes(text, strlen(text), sizeof text, (weft_market_options){.value_type = type}, &m);
    if (isinf(want))
      CHECK_FAILS(status, WEFT_ERROR_FORMAT, "too large");
    else
      CHECK_THAT(status == WEFT_OK && part_at(m.csr.values, type, 0) == want, "%s is misread", number);
    weft_market_free(&m);
  }
}

TEST(numbers_are_correctly_rounded) {
  check_rounding(
      "1.00000005960464477539062500000000001"); /* rounding through a double would give the float 1 */
  check_rounding("9007199254740993.00000000000000000001");
  check_rounding("2.4703282292062328e-324");
  check_rounding("1.7976931348623158e308");
  check_rounding("1.7976931348623159e308");
  for (int i = 0; i < 2000; i++) {
    char number[64];
    const int range = i % 2 ? 50 : 340;
    (void)snprintf(number, sizeof number, "0.%llue%d", (unsigned long long)(draw() >> draw() % 60),
                   (int)(draw() % (2 * range)) - range);
    check_rounding(number);
  }
}

TEST(any_bits_read_back) {
  enum { COUNT = 2000 };
  static int32_t columns[COUNT];
  static uint64_t values[2 * COUNT];
  for (weft_type type = WEFT_F32; type <= WEFT_CF64; type++) {
    for (int k = 0; k < COUNT; k++) columns[k] = k;
    for (int k = 0; k < 2 * COUNT; k++) values[k] = draw();
    const double special[] = {-0.0, INFINITY, -INFINITY, NAN};
    for (int k = 0; k < 2 * COUNT; k++)
      if (k < 4 || isnan(part_at(values, type, k))) set_part(values, type, k, special[k % 4]);
    CHECK(survives_writing(&(weft_csr){.rows = 2,
                                       .cols = COUNT,
                                       .nnz = COUNT,
                                       .row_offsets = (int32_t[]){0, 0, COUNT},
                                       .columns = columns,
                                       .values = values,
                                       .value_type = type}));
  }
}

/* CTest makes the locale where the system can. While LOCPATH is set, glibc's newlocale() leaks. */
TEST(the_locale_does_not_matter) {
  const char *folder = getenv("WEFT_LOCALES");
  if (folder) setenv("LOCPATH", folder, 1);
  const char *turkish = setlocale(LC_ALL, "tr_TR.ISO-8859-9");
  if (folder) unsetenv("LOCPATH");
  if (!turkish) SKIP("there is no Turkish locale");
  weft_market m;
  if (CHECK_OK(read_text("%%MATRIXMARKET MATRIX ARRAY INTEGER GENERAL\n3 1\n1.5\n2.5D0\n0x3.8\n",
                         (weft_market_options){0}, &m))) {
    const double *values = m.csr.values;
    CHECK(values[0] == 1.5 && values[1] == 2.5 && values[2] == 3.5 && survives_writing(&m.csr));
  }
  weft_market_free(&m);
  (void)setlocale(LC_ALL, "C");
}
