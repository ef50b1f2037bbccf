/* The multiply for several columns. */
#ifndef WEFT_CPU_LAYOUTS_SPMM_H
#define WEFT_CPU_LAYOUTS_SPMM_H

#include "base/backend.h"
#include "cpu/csr/sort.h"

/* In place: it does not look at y_in. One thread sums a row, so any number of them gives the same bits. */
void cpu_spmm(const host_csr *a, const product *work);

#endif
