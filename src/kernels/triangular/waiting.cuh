/* How a kernel waits for its own results. Work is handed out by ticket, and waits only for earlier tickets.
 */
#ifndef WEFT_KERNELS_TRIANGULAR_WAITING_CUH
#define WEFT_KERNELS_TRIANGULAR_WAITING_CUH

#include "kernels/common/warp.cuh"

/* Every thread of every block takes part, once. The last block leaves the counter zero again. */
DEVICE unsigned take_ticket(unsigned *counter) {
  __shared__ unsigned ticket;
  if (thread_in_block() == 0) ticket = atomicInc(counter, gridDim.x - 1);
  __syncthreads();
  return ticket;
}

/* For every lane of a warp that waits for another. A GPU runs the others meanwhile without being told. */
DEVICE void let_others_run() {
#ifndef __CUDA_ARCH__
  __nanosleep(0);
#endif
}

DEVICE int last_lane(unsigned lanes) { return WARP - 1 - __clz(int(lanes)); }

#endif
