/* An owner of CSR in host memory. */
#ifndef WEFT_CPU_CSR_HOST_H
#define WEFT_CPU_CSR_HOST_H

#include "base/csr.h"

/* With no arrays yet. Freeing it frees those that it has been given. */
csr_matrix host_csr(int64_t rows, int64_t cols, int64_t nnz, weft_type type);

static inline int64_t *host_offsets(const csr_matrix *a) { return a->offsets.data; }
static inline int32_t *host_columns(const csr_matrix *a) { return a->columns.data; }
static inline int64_t *host_origins(const csr_matrix *a) { return a->origins.data; }
static inline size_t value_size(const csr_matrix *a) { return (size_t)a->parts * (size_t)a->part_bytes; }

/* An array that is written in no order. It is not initialised. */
weft_status host_allocate_scattered(int64_t count, size_t size, void **array);

/* An array's elements from `first` to `end` will not be read again. Gives back the huge pages that lie among
 * those, but for the ones before `last`, which an earlier call had as its end. */
void host_discard(const void *array, size_t size, int64_t first, int64_t last, int64_t end);

/* Frees an array, and with it the pages that free() would keep. NULL does nothing. */
void host_give_back(void *array, int64_t count, size_t size);

/* Gives an owner arrays for its shape, other than origins. Free it even after a failure. */
weft_status host_allocate(csr_matrix *a);

/* The first row that has this much work before it, where a row counts as one entry; or `rows`. */
int64_t host_row_at(const csr_matrix *a, int64_t work);

/* Sorting gives origins in what it sorted. If that has origins of its own, `earlier`, this follows them. */
void host_trace_origins(const csr_matrix *sorted, const int64_t *earlier);

weft_status host_write(const csr_matrix *a, const weft_csr_arrays *arrays);

#endif
