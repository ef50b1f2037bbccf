/* What `solve` says of its work. */
#ifndef WEFT_BENCH_SOLUTION_H
#define WEFT_BENCH_SOLUTION_H

#include "support/failure.h"

typedef struct {
  weft_engine_facts engine;
  weft_type type;
  int64_t right_hand_sides;
  double setup_seconds, seconds;

  const char *triangle; /* its name, or NULL if a method iterated */
  weft_triangular_facts triangle_facts;

  weft_solver_facts solver;
  weft_solve_result result; /* the last outcome, all the iterations and the largest residuals */
} solution_report;

void solution_print(FILE *out, const solution_report *r);

/* An output_writer. */
bool solution_write_json(FILE *out, const void *report);

#endif
