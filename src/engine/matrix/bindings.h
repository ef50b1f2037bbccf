/* Which engines are prepared for which encodings. Any thread may call these. */
#ifndef WEFT_MATRIX_BINDINGS_H
#define WEFT_MATRIX_BINDINGS_H

#include "matrix/matrix.h"

/* The pair's binding, made at first use. Finding one takes no lock. */
weft_status bindings_get(weft_engine *engine, encoding *matrix, backend_binding **bound);

/* Each returns once the handle has no binding left, even if the other side is being destroyed at once. */
void bindings_drop_engine(weft_engine *engine);
void bindings_drop_encoding(encoding *matrix);

#endif
