#include <omp.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "reading.h"

static bool reads(const char *text) {
  weft_market matrix;
  if (read_bytes(text, strlen(text), 4 << 20, (weft_market_options){0}, &matrix) != WEFT_OK) return false;
  const bool right = matrix.csr.nnz == 2 && ((const double *)matrix.csr.values)[0] == 200000;
  weft_market_free(&matrix);
  return right;
}

TEST(a_child_forked_after_threads_have_read_can_read_too) {
  static const char header[] = GENERAL "2 2 400000\n", pair[] = "2 2 1\n1 1 1\n";
  static char text[sizeof header + 200000 * sizeof pair];
  char *end = stpcpy(text, header);
  for (int i = 0; i < 200000; i++) end = stpcpy(end, pair);
  const int threads = omp_get_max_threads();
  omp_set_num_threads(2);
  CHECK(reads(text));
  const pid_t child = fork();
  if (child == 0) {
    alarm(20); /* in case it hangs */
    _exit(!reads(text));
  }
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
  omp_set_num_threads(threads);
}
