/* Matrices, operators and checks for the tests of triangular solves and factorisations. */
#ifndef WEFT_TESTS_TRIANGULAR_RIG_H
#define WEFT_TESTS_TRIANGULAR_RIG_H

#include "one_engine.h"
#include "trial.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The emulator gets the first. */
static inline int64_t sized(int64_t small, int64_t large) { return gpu == EMULATED_GPU ? small : large; }

double epsilon_of(weft_type type);
number rounded(weft_type type, number value);

/* Takes over a square sample, and adds a diagonal that outweighs the rest of its row and its column. */
sample made_dominant(sample a);

/* A 7-point pattern with random values, made dominant. */
sample sample_mesh(int64_t nx, int64_t ny, int64_t nz);

/* From n x n values, by rows. Zeros are not stored. */
sample sample_of_rows(int n, const double *values);

/* A copy where the engine works, for buffer_free(); and such a buffer's numbers, for free(). */
buffer placed(weft_type type, const number *values, int64_t count);
number *fetched(const buffer *b, weft_type type);

/* Each frees what it has made on the way. */
weft_status triangular_of(weft_type type, const sample *a, weft_triangular_options options,
                          weft_operator **made);
weft_status incomplete_of(weft_type type, const sample *a, weft_incomplete_options options,
                          weft_operator **made);
weft_status update_from(weft_operator *t, weft_type type, const sample *a);

/* The operator times b, for free(). */
number *solved(const weft_operator *t, const number *b);

/* Checks each row of op(T) x = b against the bound on its rounding. */
void check_solution(weft_type type, const sample *a, weft_triangular_options options, const number *b,
                    const number *x);

/* Solves twice for a random b, and checks the solution, and that its bits repeat. */
void check_solves(const weft_operator *t, weft_type type, const sample *a, weft_triangular_options options);

weft_triangular_facts facts_of(const weft_operator *t);

#endif
