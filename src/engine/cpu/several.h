/* The multiply for several columns. */
#ifndef WEFT_CPU_SEVERAL_H
#define WEFT_CPU_SEVERAL_H

#include "base/backend.h"
#include "formats/rearrange.h"

/* In place: it does not look at y_in. One thread sums a row, so any number of them gives the same bits. */
void cpu_multiply_several(const host_csr *a, const product *work);

#endif
