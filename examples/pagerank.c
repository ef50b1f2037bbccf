/* PageRank of a small web.  Usage: pagerank [cpu|cuda] */
#include "must.h"

enum { PAGES = 5 };

int main(int argc, char **argv) {
  /* 0 links to 1 and 2; 1 to 2; 2 to 0; 3 to 2; and 4 to none. Row i lists the pages that link to i, each
   * weighted by one over its number of links. */
  const int32_t offsets[] = {0, 1, 2, 5, 5, 5}, columns[] = {2, 0, 0, 1, 3};
  const double weights[] = {1, 0.5, 0.5, 1, 1}, all_ones[PAGES] = {1, 1, 1, 1, 1}, damping = 0.85, zero = 0;
  const weft_csr csr = {
      .rows = PAGES, .cols = PAGES, .nnz = 5, .row_offsets = offsets, .columns = columns, .values = weights};
  weft_engine *engine;
  weft_matrix *links;
  weft_vector *ones, *rank, *next;
  must(weft_engine_create(argc > 1 ? argv[1] : "auto", &engine));
  must(weft_matrix_from_csr(engine, &csr, NULL, &links));
  must(weft_vector_create(engine, WEFT_F64, PAGES, all_ones, &ones));
  must(weft_vector_create(engine, WEFT_F64, PAGES, NULL, &rank));
  must(weft_vector_create(engine, WEFT_F64, PAGES, NULL, &next));

  double change = 1, passed_on = 0, best = 0;
  for (int step = 0; change > 1e-10 && step < 1000; step++) {
    must(weft_spmv(engine, WEFT_OP_NONE, &damping, links, weft_vector_data(rank), &zero,
                   weft_vector_data(next)));
    /* What does not follow a link, through damping or from a page that has none, is shared by all pages. */
    must(weft_dot(engine, PAGES, next, 1, ones, 1, &passed_on));
    must(weft_axpy(engine, PAGES, &(double){(1 - passed_on) / PAGES}, ones, 1, next, 1));
    must(weft_axpy(engine, PAGES, &(double){-1}, next, 1, rank, 1));
    must(weft_nrm2(engine, PAGES, rank, 1, &change));
    must(weft_copy(engine, PAGES, next, 1, rank, 1));
  }
  int64_t page = 0;
  must(weft_argmax(engine, WEFT_BY_VALUE, PAGES, rank, 1, &best, &page));
  printf("the best is page %d, with rank %.4f\n", (int)page, best);

  weft_vector_destroy(ones);
  weft_vector_destroy(rank);
  weft_vector_destroy(next);
  weft_matrix_destroy(links);
  weft_engine_destroy(engine);
  return 0;
}
