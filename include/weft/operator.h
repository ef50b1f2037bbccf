/* Linear operators: a matrix, a preconditioner, or your own function. docs/solvers.md describes them. */
#ifndef WEFT_OPERATOR_H
#define WEFT_OPERATOR_H

#include <weft/matrix.h>
#include <weft/vector.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any engine on its device may apply it. It keeps its matrix alive, and a solver keeps it alive. */
typedef struct weft_operator weft_operator;

/* Sets y to the operator times x, and leaves x as it is. The vectors are in the engine's memory and last for
 * this call. Work on a GPU goes on the engine's stream, and need not be waited for. Any status but WEFT_OK
 * ends the call that applied the operator, with that status. */
typedef weft_status weft_apply_callback(void *context, weft_engine *engine, const weft_vector *x,
                                        weft_vector *y);

typedef struct {
  int64_t rows, cols;
  weft_type type; /* of the vectors */
  weft_apply_callback *apply;

  /* Optional. `update` is told that the operator which this one approximates has new values. */
  weft_status (*update)(void *context, weft_engine *engine, const weft_operator *a);
  void (*destroy)(void *context); /* not called if weft_operator_from_callbacks fails */
  void *context;

  /* If not 0, `apply` does nothing but make the same calls to Weft each time. A solver on a GPU may then call
   * it once, and replay its launches. If a call cannot be replayed it fails, and the solver calls `apply`
   * each time instead. */
  int replayable;
  int64_t reserved[8];
} weft_operator_callbacks;

typedef struct {
  int64_t rows, cols;
  weft_type type;
  int replayable;
  int64_t reserved[8];
} weft_operator_facts;

/* op(A), on vectors of any type that holds the matrix's values exactly: by default its own. It follows the
 * matrix's updates. */
WEFT_API weft_status weft_operator_from_matrix(weft_engine *engine, const weft_matrix *a, weft_op op,
                                               weft_type vector_type, weft_operator **made);
WEFT_API weft_status weft_operator_from_callbacks(weft_engine *engine,
                                                  const weft_operator_callbacks *callbacks,
                                                  weft_operator **made);

/* Divides by the diagonal of `a`, which is a square matrix's operator. A zero there is an error when it is
 * applied. */
WEFT_API weft_status weft_operator_jacobi(weft_engine *engine, const weft_operator *a, weft_operator **made);

/* y = A x, on the engine's stream. x and y must not overlap. */
WEFT_API weft_status weft_operator_apply(weft_engine *engine, const weft_operator *a, const weft_vector *x,
                                         weft_vector *y);

/* Makes a preconditioner that of `a`, which has its shape and type. A matrix's operator needs nothing. */
WEFT_API weft_status weft_operator_update(weft_engine *engine, weft_operator *preconditioner,
                                          const weft_operator *a);

WEFT_API weft_status weft_operator_get_facts(const weft_operator *a, weft_operator_facts *facts);

/* NULL does nothing. */
WEFT_API void weft_operator_destroy(weft_operator *a);

#ifdef __cplusplus
}
#endif

#endif
