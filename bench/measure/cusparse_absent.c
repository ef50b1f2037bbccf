/* For a CUDA Toolkit that was installed without cuSPARSE. */
#include "measure/gpu.h"

bool cusparse_open(peer_library *library) {
  (void)library;
  return FAIL("this weft was built without cuSPARSE's header, cusparse.h");
}

void cusparse_close(void) {}
