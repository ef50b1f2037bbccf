/* For a CUDA Toolkit that was installed without cuSPARSE. */
#include "measure/gpu.h"

bool cusparse_open(const bench_call *call, peer_library *library) {
  (void)call;
  (void)library;
  return FAIL("this weft was built without cuSPARSE's header, cusparse.h");
}

void cusparse_close(void) {}
