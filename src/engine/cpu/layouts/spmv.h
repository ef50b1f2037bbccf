/* The layout for one column: slices, in panels or not. slices.h draws it. */
#ifndef WEFT_CPU_LAYOUTS_SPMV_H
#define WEFT_CPU_LAYOUTS_SPMV_H

#include "cpu/layouts/layout.h"

extern const cpu_layout cpu_spmv_layout;

#endif
