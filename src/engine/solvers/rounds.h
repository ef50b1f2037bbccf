/* A solve is a series of rounds. Each runs the method on the true residual and adds what it finds to x, and
 * then the residual is computed anew. Usually one is enough; GMRES takes one a cycle. */
#ifndef WEFT_SOLVERS_ROUNDS_H
#define WEFT_SOLVERS_ROUNDS_H

#include "solvers/solver.h"

/* Solves from the workspace's b and x, where q is zero. The options have their defaults filled in.
 * `answer` gets the x with the least residual, from among the guess and those that the rounds ended with. */
weft_status solve_in_rounds(solving *s, const weft_solve_options *options, weft_solve_result *result,
                            const char **answer);

#endif
