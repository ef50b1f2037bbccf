#ifndef WEFT_TRIANGULAR_H
#define WEFT_TRIANGULAR_H

#include <weft/operator.h>

#endif
