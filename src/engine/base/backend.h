/* What the API asks of a back end. The API has checked all that needs no look inside an array, and has
 * replaced default types by real ones. A call that fails leaves nothing allocated. */
#ifndef WEFT_BASE_BACKEND_H
#define WEFT_BASE_BACKEND_H

#include <weft/matrix.h>

/* Each back end casts these to structs of its own. */
typedef struct backend_engine backend_engine;   /* a device and a queue of work */
typedef struct backend_matrix backend_matrix;   /* an encoded matrix, which outlives any engine */
typedef struct backend_binding backend_binding; /* one engine's kernels and scratch for one matrix */

/* y = alpha A x + beta y. x may be NULL if alpha is zero or A has no columns. */
typedef struct {
  const void *alpha, *x, *beta;
  void *y;
} product;

typedef struct {
  /* Fails, saying why, if there is no device. */
  weft_status (*device_count)(int *count);
  weft_status (*device_facts)(int ordinal, weft_device_facts *facts);

  weft_status (*open)(int ordinal, backend_engine **engine);
  weft_status (*set_stream)(backend_engine *engine, void *stream);
  weft_status (*synchronize)(backend_engine *engine);
  void (*close)(backend_engine *engine);

  /* Checks the arrays' contents, encodes them, and fills in the facts from `layout` on. */
  weft_status (*encode)(backend_engine *engine, const weft_csr *csr, const weft_matrix_options *options,
                        backend_matrix **matrix, weft_matrix_facts *facts);
  void (*release)(backend_matrix *matrix);

  /* A binding goes before its engine and its matrix do. `unbind` waits for the binding's work in flight,
   * and may come from another thread than the one that is using the engine. */
  weft_status (*bind)(backend_engine *engine, const backend_matrix *matrix, backend_binding **binding);
  void (*unbind)(backend_binding *binding);

  weft_status (*multiply)(backend_binding *binding, const product *work);
} backend;

#endif
