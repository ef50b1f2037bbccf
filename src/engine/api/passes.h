/* How the solvers reach a back end. */
#ifndef WEFT_API_PASSES_H
#define WEFT_API_PASSES_H

#include "api/handles.h"
#include "base/passes.h"

const pass_backend *pass_backend_of(device_handle device);

#endif
