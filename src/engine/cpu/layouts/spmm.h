/* The layout for several columns, which is CSR itself. One thread sums a row, so any number of them gives the
 * same bits. */
#ifndef WEFT_CPU_LAYOUTS_SPMM_H
#define WEFT_CPU_LAYOUTS_SPMM_H

#include "cpu/isa.h"
#include "cpu/layouts/layout.h"

extern const cpu_layout cpu_spmm_layout;

/* Its multiply. `a` is an owner. `panel` is NULL, or has room for LANES columns of a column-major X. */
void cpu_multiply_columns(const csr_matrix *a, const isa *with, void *panel, const product *work);

#endif
