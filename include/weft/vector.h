/* Dense vectors in an engine's memory. */
#ifndef WEFT_VECTOR_H
#define WEFT_VECTOR_H

#include <weft/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any engine on the vector's device may use it, and it may outlive them all. */
typedef struct weft_vector weft_vector;

/* `size` elements of any weft_type, copied from `data`, or zero if that is NULL. Complete on return. */
WEFT_API weft_status weft_vector_create(weft_engine *engine, weft_type type, int64_t size, const void *data,
                                        weft_vector **vector);

/* A vector over the caller's memory, which must be on the engine's device, and which Weft never frees. */
WEFT_API weft_status weft_vector_wrap(weft_engine *engine, weft_type type, int64_t size, void *data,
                                      weft_vector **vector);

/* Elements `offset` to `offset + size - 1` of `whole`, not copied. The view keeps them alive. */
WEFT_API weft_status weft_vector_view(const weft_vector *whole, int64_t offset, int64_t size,
                                      weft_vector **view);

/* Waits for work in flight before it frees memory. NULL does nothing. */
WEFT_API void weft_vector_destroy(weft_vector *vector);

/* The first element, in the device's memory, as weft_spmv takes it. All three give zero for NULL. */
WEFT_API void *weft_vector_data(const weft_vector *vector);
WEFT_API int64_t weft_vector_size(const weft_vector *vector);
WEFT_API weft_type weft_vector_type(const weft_vector *vector);

/* These follow the engine's earlier work and are complete on return. */
WEFT_API weft_status weft_vector_upload(weft_engine *engine, weft_vector *vector, int64_t offset,
                                        int64_t count, const void *from);
WEFT_API weft_status weft_vector_download(weft_engine *engine, const weft_vector *vector, int64_t offset,
                                          int64_t count, void *to);
WEFT_API weft_status weft_vector_set(weft_engine *engine, weft_vector *vector, int64_t index,
                                     const void *value);
WEFT_API weft_status weft_vector_get(weft_engine *engine, const weft_vector *vector, int64_t index,
                                     void *value);

#ifdef __cplusplus
}
#endif

#endif
