/* Every kind of file that must be refused, with its line and its cause. */
#include <string.h>

#include "expecting.h"

TEST(other_kinds_of_file) {
  refuse("", 1, "empty");
  refuse("<!DOCTYPE html>\n<html>404</html>\n", 1,
         "no %%MatrixMarket banner: the file begins \"<!DOCTYPE html>\"");
  refuse("# a graph\n0 1\n", 1, "edge list");
  refuse("\xFF\xFE%", 1, "UTF-16");
  refuse("1 1 4.0\n", 1, "\"triplets\"");
  refuse("MATLAB 5.0 MAT-file, Platform: GLNXA64", 1, "a MAT-file");
  weft_market m;
  CHECK_FAILS(read_bytes("\x1F\x8B\x08\0\0\0\0\0", 8, 64, (weft_market_options){0}, &m),
              READS_ARCHIVES ? WEFT_ERROR_FORMAT : WEFT_ERROR_UNAVAILABLE, "compressed");
}

TEST(bad_banners) {
  refuse("title\n%%MatrixMarket tensor coordinate real general\n", 2, "object is \"tensor\"");
  refuse("%%MatrixMarket matrix csr real general\n", 1, "format is \"csr\"");
  refuse(COORDINATE("quaternion general"), 1, "field is \"quaternion\"");
  refuse(COORDINATE("real symmetrical"), 1, "symmetry is \"symmetrical\"");
  refuse(COORDINATE("real"), 1, "ends before its symmetry");
  refuse(COORDINATE("real general 0-base"), 1, "goes on");
  refuse(ARRAY("pattern general"), 1, "array cannot be a pattern");
  refuse(COORDINATE("pattern hermitian"), 1, "pattern cannot be hermitian");
  refuse("%%MatrixMarket vector array real symmetric\n", 1, "vector cannot be symmetric");
}

TEST(bad_sizes) {
  refuse(GENERAL "% nothing more\n", 2, "ends before its size line");
  refuse(GENERAL "2 -2 1\n", 2, "number of columns is negative");
  refuse(GENERAL "2 2\n", 2, "number of entries is missing");
  refuse(ARRAY("real general") "2 2 4\n", 2, "size line has more");
  refuse(COORDINATE("real symmetric") "2 3 1\n2 1 3\n", 2, "must be square");
  refuse_with((weft_market_options){0}, WEFT_ERROR_UNSUPPORTED, GENERAL "3000000000 1 0\n", 2, "too large");
}

TEST(bad_entries) {
  refuse(GENERAL "2 2 2\n1 1 1\n\n3 1 1\n", 5, "row index 3 is out of range");
  refuse(GENERAL "2 2 1\n1 0 1\n", 3, "counts from 1");
  refuse(GENERAL "2 2 1\n1 18446744073709551617 1\n", 3, "too large");
  refuse(GENERAL "2 2 1\n1 1.5 1\n", 3, "not a whole number");
  refuse(GENERAL "2 2 2\r\n1 1 1\r\n2 2\r\n", 4, "value is missing");
  refuse(GENERAL "2 2 1\n1 1 1 2\n", 3, "extra field \"2\"");
  refuse(COORDINATE("pattern general") "2 2 1\n1 1 5\n", 3, "no values");
  refuse(COORDINATE("complex general") "2 2 1\n1 1 5\n", 3, "imaginary part is missing");
}

TEST(bad_numbers) {
  static const char *const words[] = {"1,5",    "1.5e", "1.5x", "+-1",  "1-300",
                                      "1.#INF", "50%",  ".",    "1..2", "\x1B[2J"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    char file[128];
    (void)snprintf(file, sizeof file, "%s1 1 1\n1 1 %s", GENERAL, words[i]);
    refuse(file, 3, "is not a number");
    CHECK(!strchr(weft_last_error(), '\x1B'));
  }
}

TEST(wrong_counts) {
  refuse(GENERAL "2 2 3\n1 1 1\n2 2 1\n", 4, "ends after 2 of the 3 entries");
  refuse(GENERAL "2 2 2\n1 1 1\n2 2 1\n% more\n1 2 1\n9 9 9\n", 6, "more entries than the 2");
  refuse(ARRAY("real symmetric") "2 2\n1\n2\n2\n3\n", 6, "more entries than the 3");
  refuse(GENERAL "9 9 4000000000000000\n1 1 1\n", 3, "ends after 1 of the 4000000000000000");
}

TEST(contradicted_symmetry) {
  refuse(COORDINATE("real symmetric") "3 3 4\n2 1 3\n3 3 1\n3 1 1\n1 2 3\n", 6, "both triangles");
  refuse(COORDINATE("real skew-symmetric") "2 2 1\n2 2 1\n", 3, "diagonal");
}

TEST(values_that_do_not_fit) {
  const weft_market_options single = {.value_type = WEFT_F32};
  refuse(GENERAL "1 1 1\n1 1 -1e309\n", 3, "too large for double precision");
  refuse_with(single, WEFT_ERROR_FORMAT, GENERAL "1 1 1\n1 1 3.5e38\n", 3, "too large for single precision");
  refuse_with(single, WEFT_ERROR_FORMAT, COORDINATE("complex general") "1 1 1\n1 1 1 1e-99\n", 3,
              "imaginary part");
  weft_market m;
  CHECK_FAILS(read_text(GENERAL "1 1 2\n1 1 3e38\n1 1 3e38\n", single, &m), WEFT_ERROR_FORMAT,
              "(1, 1) is too large");
}

TEST(too_large_for_the_machine) {
  const weft_market_options small = {.memory_limit = 1 << 20};
  refuse_with(small, WEFT_ERROR_MEMORY, GENERAL "2000000000 2 1\nnever read\n", 2, "too large");
  refuse_with((weft_market_options){0}, WEFT_ERROR_MEMORY, ARRAY("real general") "2000000000 2000000000\n", 2,
              "too large");
  weft_market m;
  CHECK_FAILS(
      read_text(GENERAL "1 1 3\n1 1 1\n1 1 1\n1 1 1\n", (weft_market_options){.memory_limit = 60}, &m),
      WEFT_ERROR_MEMORY, "too many");
}

TEST(bad_edge_lists) {
  const weft_market_options edges = {.format = WEFT_FORMAT_EDGES, .memory_limit = 1 << 20};
  refuse_with(edges, WEFT_ERROR_FORMAT, GENERAL "2 2 1\n1 1 1\n", 1, "Matrix Market file");
  refuse_with(edges, WEFT_ERROR_FORMAT, "# nothing\n", 1, "no edges");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0 1\n-1 2\n", 2, "source node -1");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0,1\n#N/A,2\n", 2, "#N/A");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0 1\n1 2 7\n", 2, "extra field");
  refuse_with(edges, WEFT_ERROR_FORMAT, "ann bob\nbob cy\n", 2, "\"bob\" is not a whole number");
  refuse_with(edges, WEFT_ERROR_MEMORY, "0 2000000000\n", 1, "too large");
}

static void refuse_edges(const char *file, int line, const char *cause) {
  refuse_with((weft_market_options){.format = WEFT_FORMAT_EDGES}, WEFT_ERROR_FORMAT, file, line, cause);
}

TEST(names_that_do_not_line_up_with_their_fields) {
  refuse_edges("source target\n1 2 1\n", 1, "\"source target\" has 2 columns, but the line \"1 2 1\" has 3");
  refuse_edges("\"from\" \"to\"\n1 2 1\n", 1, "with \"index\" for one of row labels");
  refuse_edges("# roads\n a b\n\n0 2 1\n", 2, "has 2 columns");
  refuse_edges("source,target,weight\n0,1\n", 1, "has 3 columns, but the line \"0,1\" has 2");
  refuse_edges(",source,target\n0,1\n", 1, "has 3 columns, but the line \"0,1\" has 2");
  refuse_edges("a,b,c,d,e,f,g,h,i,j\n0,1\n", 1, "has 10 columns");
  refuse_edges("Roads,,\nfrom,to,km\n0,1,2\n", 1, "only one line of names");
  refuse_edges("target,source\n0,1\n", 1, "the target in column 1");
  refuse_edges("FromNodeId\tWeight\tToNodeId\n0\t3\t1\n", 1, "the weight in column 2");
  refuse_edges("length,src,dst\n3,0,1\n", 1, "the source in column 2");
  refuse_edges(",a,weight\n0,1,3\n", 1, "the weight in column 3");
  refuse_edges("id,a,b\n0,2,1\n", 1, "whether column 1 holds row labels or sources");
  refuse_edges("X,V1,V2\n0,2,1\n", 1, "row labels or sources");
  refuse_edges("line,from_bus,to_bus\n0,2,1\n", 1, "row labels or sources");
  refuse_edges("\ta\tb\n0\t2\t1\n1\t0\n", 3, "target node is missing");
}

TEST(line_longer_than_a_block) {
  char file[400];
  (void)snprintf(file, sizeof file, "%s1 1 1\n1 1 %0200d\n", GENERAL, 1);
  refuse(file, 3, "line is longer");
}

/* Gives a whole matrix and then fails. */
static int64_t read_and_fail(void *context, void *buffer, size_t capacity, const char **reason) {
  bool *given = context;
  *reason = "the disk is on fire";
  if (*given) return -1;
  *given = true;
  return snprintf(buffer, capacity, "%s", GENERAL "1 1 1\n1 1 1\n");
}

TEST(failed_reads) {
  weft_market m;
  bool given = false;
  CHECK_FAILS(weft_market_read_from(read_and_fail, &given, "pipe", NULL, &m), WEFT_ERROR_IO,
              "pipe: line 4: cannot read on: the disk is on fire");
  CHECK_FAILS(weft_market_read("no/such.mtx", NULL, &m), WEFT_ERROR_IO, "no/such.mtx");
  CHECK_FAILS(weft_market_read(".", NULL, &m), WEFT_ERROR_IO, "directory");
}

TEST(bad_arguments) {
  weft_market m;
  CHECK_FAILS(weft_market_read(NULL, NULL, &m), WEFT_ERROR_ARGUMENT, "path");
  CHECK_FAILS(weft_market_read("a.mtx", NULL, NULL), WEFT_ERROR_ARGUMENT, "matrix");
  CHECK_FAILS(weft_market_read_from(NULL, NULL, "a", NULL, &m), WEFT_ERROR_ARGUMENT, "read");
  CHECK_FAILS(
      weft_market_read_from(read_and_fail, NULL, "a", &(weft_market_options){.value_type = WEFT_I32}, &m),
      WEFT_ERROR_ARGUMENT, "value_type");
}
