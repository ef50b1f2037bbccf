/* The GPU code of one kernel file, which the build embeds. */
#ifndef WEFT_BASE_MODULE_H
#define WEFT_BASE_MODULE_H

typedef struct {
  const void *image;        /* a fatbin, a cubin or PTX */
  struct CUlib_st *library; /* NULL until loaded; one serves every device */
} module;

#endif
