/* Makes the encodings that calls need, and keeps no more than they do. */
#ifndef WEFT_MATRIX_DERIVE_H
#define WEFT_MATRIX_DERIVE_H

#include "matrix/set.h"

/* Gives the key an encoding, which is complete on the device before any other thread sees it. One thread at a
 * time may call it. */
weft_status set_provide(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key);

#endif
