#include <weft/matrix.h>

static const char *const layouts[] = {
    [WEFT_LAYOUT_AUTO] = "auto",           [WEFT_LAYOUT_SLICES] = "slices",
    [WEFT_LAYOUT_SEGMENTS] = "segments",   [WEFT_LAYOUT_PANELS] = "panels",
    [WEFT_LAYOUT_DIAGONALS] = "diagonals", [WEFT_LAYOUT_TILES] = "tiles",
};

static const char *const gathers[] = {
    [WEFT_GATHER_AUTO] = "auto",
    [WEFT_GATHER_TEXTURE] = "texture",
    [WEFT_GATHER_PLAIN] = "plain",
};

const char *weft_layout_name(weft_layout layout) {
  return (size_t)layout < sizeof layouts / sizeof *layouts ? layouts[layout] : NULL;
}

const char *weft_gather_name(weft_gather gather) {
  return (size_t)gather < sizeof gathers / sizeof *gathers ? gathers[gather] : NULL;
}
