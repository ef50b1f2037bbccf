/* The sweeps that are no one method's. Each queues its work, and those with a `state` then wait for it. */
#ifndef WEFT_KRYLOV_VECTORS_H
#define WEFT_KRYLOV_VECTORS_H

#include "krylov/solver.h"

/* x = q = 0, and the padding of every vector. */
weft_status queue_clear(solving *s);

/* r = r / unit and e = 0, and the state of a new cycle. */
weft_status queue_start(solving *s, double unit, double target);

/* best = x, if that is to be kept; x += unit u. */
weft_status queue_finish(solving *s, double unit, const char *u, bool keeps_x);

/* Writes x + unit e to host or device memory, and leaves the iteration as it is. */
weft_status write_iterate(const solving *s, double unit, void *to);

/* Leaves the sums u.u and u.w, where u.w is the sum of conj(u) w. */
weft_status queue_dots(solving *s, const char *u, const char *w);

/* Each sets r = b - A x, and the state's residual to its norm. The first takes x for zero. The second also
 * sets the state's terms. The third sums as if in twice the precision of a double. */
weft_status measure_b(solving *s, krylov_state *state);
weft_status measure_residual(solving *s, krylov_state *state);
weft_status measure_exact_residual(solving *s, const csr_matrix *a, krylov_state *state);

#endif
