/* For a file that is included once for each precision: JOIN(part_, PRECISION) is the type of a value's parts,
 * and JOIN(PARTS_, PRECISION) their number. */
#ifndef WEFT_CPU_TYPED_H
#define WEFT_CPU_TYPED_H

#include "base/precision.h"

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define DECLARE(name, type, part, parts)                                                                     \
  typedef part part_##name;                                                                                  \
  enum { PARTS_##name = (parts) };
PRECISIONS(DECLARE)
#undef DECLARE

#endif
