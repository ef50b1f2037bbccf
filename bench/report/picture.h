/* A matrix's pattern, reduced to a small grid. */
#ifndef WEFT_BENCH_PICTURE_H
#define WEFT_BENCH_PICTURE_H

#include <weft/weft.h>

enum { PICTURE_SIDE = 64, PICTURE_SHADES = 4 };

typedef struct {
  int height, width;
  uint8_t shade[PICTURE_SIDE]
               [PICTURE_SIDE]; /* 0 if empty, then up to PICTURE_SHADES with the log of the count */
} picture;

/* At most `side` cells each way. It keeps the matrix's proportions, up to four to one. */
void picture_draw(const weft_csr *a, int side, picture *p);

#endif
