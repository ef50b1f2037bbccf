#ifndef WEFT_ALGEBRA_H
#define WEFT_ALGEBRA_H

#include <weft/operator.h>

#endif
