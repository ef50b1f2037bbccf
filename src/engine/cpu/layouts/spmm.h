/* The layout for several columns, which is CSR itself. One thread sums a row, so any number of them gives the
 * same bits. */
#ifndef WEFT_CPU_LAYOUTS_SPMM_H
#define WEFT_CPU_LAYOUTS_SPMM_H

#include "cpu/layouts/layout.h"

extern const cpu_layout cpu_spmm_layout;

#endif
