/* Weft: sparse linear algebra for CUDA GPUs and CPUs.
 *
 * In every struct a zeroed field means the default, and `reserved` stays zero. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/algebra.h>
#include <weft/blas.h>
#include <weft/engine.h>
#include <weft/kernel.h>
#include <weft/market.h>
#include <weft/matrix.h>
#include <weft/multiply.h>
#include <weft/operator.h>
#include <weft/sampled.h>
#include <weft/select.h>
#include <weft/solver.h>
#include <weft/triangular.h>
#include <weft/types.h>
#include <weft/vector.h>

#endif
