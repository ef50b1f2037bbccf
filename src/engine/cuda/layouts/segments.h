/* What other layouts build from segments. kernels/layouts/segments.h draws them. */
#ifndef WEFT_CUDA_LAYOUTS_SEGMENTS_H
#define WEFT_CUDA_LAYOUTS_SEGMENTS_H

#include "cuda/layouts/layout.h"

/* What is encoded, and where its products go. */
typedef struct {
  csr_matrix csr;
  const int32_t *row_list;
  int panels, panel_width; /* the width is 0 unless x is read from shared memory */
  launch_output output;
  bool is_part; /* of another layout, whose description stands */
} segment_source;

weft_status encode_segment_source(encoder *e, const segment_source *source);

/* Segments for some of the matrix's entries, whose products are added to what earlier launches left in y. */
weft_status encode_remainder(encoder *e, csr_matrix entries, bool is_part);

/* The shared memory of a block that is not set aside for a dictionary. */
int shared_room(const planner *p);

/* The most shared memory that a warp's finished rows can take, and how many warps then fit. */
int warp_stage(const planner *p);
int warps_within(const planner *p, double wanted, double room);

#endif
