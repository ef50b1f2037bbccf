/* A forked child computes rightly, whatever the parent's threads have done or are doing. Each case plays the
 * parent in a process of its own, so that it starts with no threads. */
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.h"
#include "check.h"

enum { ROWS = 1 << 16, ORDER = 256, FORKS = 40, SECONDS_TO_HANG = 120 };

static weft_engine *engine;
static weft_matrix *matrix;
static int32_t offsets[ROWS + 1], columns[ROWS];
static double ones[ROWS], twos[ROWS];

static bool in_child(bool (*work)(void)) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(SECONDS_TO_HANG);
    _exit(!work());
  }
  int status = -1;
  return CHECK(child > 0 && waitpid(child, &status, 0) == child) &&
         CHECK_THAT(status == 0, "the child %s", WIFSIGNALED(status) ? "hung or crashed" : "failed");
}

/* A permutation. */
static bool make_matrix(bool updatable, weft_matrix **made) {
  const weft_csr csr = {ROWS, ROWS, ROWS, offsets, columns, ones, WEFT_I32, WEFT_I32, .value_type = WEFT_F64};
  return CHECK_OK(weft_matrix_from_csr(engine, &csr, &(weft_matrix_options){.updatable = updatable}, made));
}

/* The values may be ones or twos, but not some of each. */
static bool product_is_right(weft_engine *with, weft_op op) {
  static _Thread_local double y[ROWS];
  if (!CHECK_OK(weft_spmv(with, op, ones, matrix, ones, &(double){0}, y))) return false;
  int wrong = 0;
  for (int i = 0; i < ROWS; i++) wrong += y[i] != y[0];
  return CHECK(wrong == 0 && (y[0] == 1 || y[0] == 2));
}

static bool multiplies(void) {
  weft_matrix *another = NULL;
  return product_is_right(engine, WEFT_OP_NONE) && product_is_right(engine, WEFT_OP_TRANSPOSE) &&
         make_matrix(false, &another);
}

static bool has_threads(void) { return CHECK(threads_if(true) == 2); }

TEST(a_child_of_a_program_without_threads_may_use_them) { in_child(has_threads); }

static bool start_a_team(void) {
  int size = 0;
#pragma omp parallel reduction(+ : size)
  size++;
  return CHECK(size == 2);
}

static void *ask_for_threads(void *answer) {
  *(bool *)answer = has_threads() && multiplies();
  return NULL;
}

static bool first_use_of_weft(void) {
  pthread_t fresh;
  bool answer = false;
  return make_matrix(false, &matrix) && multiplies() && in_child(multiplies) &&
         CHECK(!pthread_create(&fresh, NULL, ask_for_threads, &answer) && !pthread_join(fresh, NULL)) &&
         answer;
}

static bool forks_before_weft(void) { return start_a_team() && in_child(first_use_of_weft) && has_threads(); }

TEST(a_child_multiplies_after_the_program_used_openmp) { in_child(forks_before_weft); }

static weft_status square_ones(int order, double *corner) {
  weft_vector *a = NULL, *c = NULL;
  weft_status status = weft_vector_wrap(engine, WEFT_F64, ROWS, ones, &a);
  if (status == WEFT_OK) status = weft_vector_create(engine, WEFT_F64, ROWS, NULL, &c);
  if (status == WEFT_OK)
    status = weft_gemm(engine, WEFT_ROW_MAJOR, WEFT_OP_NONE, WEFT_OP_NONE, order, order, order, ones, a,
                       order, a, order, &(double){0}, c, order);
  if (status == WEFT_OK) status = weft_vector_get(engine, c, 0, corner);
  weft_vector_destroy(a);
  weft_vector_destroy(c);
  return status;
}

static bool calls_blas(void) {
  double corner = 0;
  return CHECK_OK(square_ones(ORDER, &corner)) && CHECK(corner == ORDER && omp_get_max_threads() == 2);
}

static bool forks_after_blas(void) { return calls_blas() && in_child(calls_blas); }

TEST(a_child_calls_a_blas_that_uses_openmp) {
  if (square_ones(1, &(double){0}) == WEFT_ERROR_UNAVAILABLE) SKIP("there is no CBLAS");
  in_child(forks_after_blas);
}

/* What another thread does over and over while the first one forks. */
static struct {
  bool (*step)(void);
  bool updatable;
  atomic_bool started, stop, failed;
} other;

static void *keep_busy(void *unused) {
  while (!other.stop) {
    if (!other.step()) other.failed = true;
    other.started = true;
  }
  return unused;
}

static bool forks_beside_the_other(void) {
  bool right = true;
  for (int i = 0; right && i < FORKS; i++) {
    pthread_t thread;
    other.started = other.stop = false;
    if (!make_matrix(other.updatable, &matrix) || !CHECK(!pthread_create(&thread, NULL, keep_busy, NULL)))
      return false;
    while (!other.started) sched_yield();
    right = in_child(multiplies);
    other.stop = true;
    right = CHECK(!pthread_join(thread, NULL)) && right && !other.failed;
    weft_matrix_destroy(matrix);
  }
  return right;
}

static void fork_during(bool (*step)(void), bool updatable) {
  other.step = step;
  other.updatable = updatable;
  in_child(forks_beside_the_other);
}

static bool multiply(void) {
  static double y[ROWS];
  return CHECK_OK(weft_spmv(engine, WEFT_OP_NONE, ones, matrix, ones, &(double){0}, y));
}

TEST(a_child_takes_over_an_engine_that_was_multiplying) { fork_during(multiply, false); }

/* With no rows, a call is little but its checks of the pointers. */
static bool check_pointers(void) {
  static weft_matrix *empty;
  const weft_csr csr = {.offset_type = WEFT_I32, .column_type = WEFT_I32, .value_type = WEFT_F64};
  return (empty || CHECK_OK(weft_matrix_from_csr(engine, &csr, NULL, &empty))) &&
         CHECK_OK(weft_spmv(engine, WEFT_OP_NONE, ones, empty, ones, ones, twos));
}

TEST(a_child_multiplies_after_a_fork_among_short_calls) { fork_during(check_pointers, false); }

static bool update(void) {
  return CHECK_OK(weft_matrix_update(engine, matrix, twos)) &&
         CHECK_OK(weft_matrix_update(engine, matrix, ones));
}

TEST(a_child_has_the_old_values_or_the_new) {
  fork_during(update, true);
  fork_during(update, false);
}

/* The first round encodes the transpose, so the fork need not wait for its end. */
static bool bind_a_new_engine(void) {
  weft_engine *own = NULL;
  if (!CHECK_OK(weft_engine_create("cpu", &own))) return false;
  other.started = true;
  const bool right = CHECK_OK(weft_matrix_prepare(own, matrix, WEFT_OP_TRANSPOSE));
  weft_engine_destroy(own);
  return right;
}

TEST(a_child_uses_a_transpose_that_was_being_encoded) {
#ifdef __SANITIZE_ADDRESS__
  SKIP("the sanitizer's allocator does not survive a fork while another thread allocates");
#endif
  fork_during(bind_a_new_engine, false);
}

int main(int count, char **arguments) {
  threads_assume_cores(2);
  omp_set_num_threads(2);
  for (int i = 0; i < ROWS; i++) {
    offsets[i + 1] = i + 1;
    columns[i] = i * 4099 % ROWS;
    ones[i] = 1;
    twos[i] = 2;
  }
  if (!CHECK_OK(weft_engine_create("cpu", &engine))) return EXIT_FAILURE;
  const int status = check_run(count > 1 ? arguments[1] : NULL);
  weft_engine_destroy(engine);
  return status;
}
