#include "cuda/layouts/shared_entries.h"

#include <sched.h>
#include <stdio.h>

#include "cuda/layouts/spmm_multiply.h"

/* Calls that begin after the change are not counted, so the wait for the others ends. */
cuda_matrix *entries_enter(cuda_matrix *matrix) {
  if (matrix->plain) return matrix->plain;
  matrix->readers++;
  cuda_matrix *plain = matrix->plain;
  if (plain) matrix->readers--;
  return plain;
}

void entries_leave(cuda_matrix *matrix, const cuda_matrix *plain) {
  if (!plain) matrix->readers--;
}

void cuda_share_entries(backend_matrix *slices, backend_matrix *plain, weft_matrix_facts *facts) {
  cuda_matrix *matrix = (cuda_matrix *)slices;
  const stored_slices *stored = slices_of(matrix);
  if (is_in_a_graph(&matrix->owners)) return;
  matrix->plain = (cuda_matrix *)plain;
  (void)snprintf(facts->encoding, sizeof facts->encoding, "pieces of up to %d entries, read from plain CSR%s",
                 stored->piece_length, stored->turned_columns ? TURNED_WORDS : "");
  while (matrix->readers) sched_yield();
  if (is_in_a_graph(&matrix->owners)) return; /* one of those was captured */
  device_free_all(matrix->gpu, matrix->blocks + stored->lasting_blocks,
                  matrix->block_count - stored->lasting_blocks);
  matrix->block_count = stored->lasting_blocks;
  facts->bytes = matrix->bytes = stored->lasting_bytes;
  facts->update_bytes = matrix->update_bytes = matrix->maps[0].length = 0;
}
