#include <weft/solver.h>

static const char *const layouts[] = {
    [WEFT_LAYOUT_AUTO] = "auto",
    [WEFT_LAYOUT_SLICES] = "slices",
    [WEFT_LAYOUT_SEGMENTS] = "segments",
    [WEFT_LAYOUT_PANELS] = "panels",
    [WEFT_LAYOUT_DIAGONALS] = "diagonals",
    [WEFT_LAYOUT_TILES] = "tiles",
    [WEFT_LAYOUT_CSR] = "csr",
};

static const char *const gathers[] = {
    [WEFT_GATHER_AUTO] = "auto",
    [WEFT_GATHER_TEXTURE] = "texture",
    [WEFT_GATHER_PLAIN] = "plain",
};

#define NAME_IN(names, value) ((size_t)(value) < sizeof(names) / sizeof *(names) ? (names)[value] : NULL)

const char *weft_layout_name(weft_layout layout) { return NAME_IN(layouts, layout); }

const char *weft_gather_name(weft_gather gather) { return NAME_IN(gathers, gather); }

const char *weft_method_name(weft_method method) {
  static const char *const names[] = {[WEFT_METHOD_CG] = "cg",
                                      [WEFT_METHOD_BICGSTAB] = "bicgstab",
                                      [WEFT_METHOD_GMRES] = "gmres",
                                      [WEFT_METHOD_MINRES] = "minres",
                                      [WEFT_METHOD_AUTO] = "auto"};
  return NAME_IN(names, method);
}

const char *weft_preconditioner_name(weft_preconditioner preconditioner) {
  static const char *const names[] = {[WEFT_PRECONDITIONER_NONE] = "none",
                                      [WEFT_PRECONDITIONER_JACOBI] = "jacobi",
                                      [WEFT_PRECONDITIONER_CALLBACK] = "callback",
                                      [WEFT_PRECONDITIONER_BLOCK_JACOBI] = "block-jacobi",
                                      [WEFT_PRECONDITIONER_CHEBYSHEV] = "chebyshev",
                                      [WEFT_PRECONDITIONER_AMG] = "amg",
                                      [WEFT_PRECONDITIONER_ILU] = "ilu",
                                      [WEFT_PRECONDITIONER_IC] = "ic",
                                      [WEFT_PRECONDITIONER_AUTO] = "auto"};
  return NAME_IN(names, preconditioner);
}

const char *weft_outcome_name(weft_outcome outcome) {
  static const char *const names[] = {
      [WEFT_SOLVE_UNFINISHED] = "unfinished",
      [WEFT_SOLVE_CONVERGED] = "converged",
      [WEFT_SOLVE_ITERATION_LIMIT] = "iteration limit",
      [WEFT_SOLVE_STOPPED] = "stopped",
      [WEFT_SOLVE_STAGNATED] = "stagnated",
      [WEFT_SOLVE_BREAKDOWN] = "breakdown",
      [WEFT_SOLVE_INDEFINITE] = "indefinite",
      [WEFT_SOLVE_NOT_FINITE] = "not finite",
      [WEFT_SOLVE_ZERO_DIAGONAL] = "zero diagonal",
  };
  return NAME_IN(names, outcome);
}
