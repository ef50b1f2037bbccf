/* Results against the library's reference. */
#ifndef WEFT_BENCH_VERIFY_H
#define WEFT_BENCH_VERIFY_H

#include "support/failure.h"
#include "support/values.h"

/* Fills a vector with NaN, which shows a row that a multiply has skipped or a y that it should not have read.
 */
void poison(void *vector, weft_type type, int64_t length);

/* The same with a huge number, for a peer that makes no promise not to read it. */
void spoil(void *vector, weft_type type, int64_t length);

/* Fails unless `values` is X Y^T on the pattern. Every value must be plausible, and an even sample of them
 * within the contract's bound. `factors` has X and then Y, and no part of theirs is larger than 1/2. */
bool verify_sampled(const weft_csr *a, int width, const void *factors, const void *values);

/* Fails, naming the worst row, unless y = alpha A x + beta y_before within the contract's bound. Raises
 * `worst_error`, if it is given, to that row's error over its bound. */
bool verify(const weft_csr *a, double complex alpha, const void *x, double complex beta, const void *y_before,
            const void *y, double *worst_error);

#endif
