#include "api/passes.h"

#include "cpu/passes.h"
#include "cuda/backend.h"

const pass_backend *pass_backend_of(device_handle device) {
  return device.table == &cuda_backend ? &cuda_pass_backend : &cpu_pass_backend;
}
