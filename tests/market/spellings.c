/* Every kind of file that must load, against the matrix written out in full. */
#include "expecting.h"

#define ENTRIES "2 3 3\n1 1 1.5\n2 1 -2\n1 3 250\n"
#define SAMPLE "1.5 . 250;-2 . .;"

TEST(line_ends) {
  expect(GENERAL ENTRIES, SAMPLE);
  expect("%%MatrixMarket matrix coordinate real general\r\n2 3 3\r\n1 1 1.5\r\n2 1 -2\r\n1 3 250\r\n",
         SAMPLE);
  expect("%%MatrixMarket matrix coordinate real general\r2 3 3\r1 1 1.5\r2 1 -2\r1 3 250\r", SAMPLE);
  expect(GENERAL "2 3 3\r\r\n1 1 1.5\r2 1 -2\n1 3 250", SAMPLE);
}

TEST(banners) {
  expect("%%MATRIXMARKET Matrix COORDINATE Real GENERAL\n" ENTRIES, SAMPLE);
  expect("\xEF\xBB\xBF" GENERAL ENTRIES, SAMPLE);
  expect("  %MatrixMarket\tmatrix  coordinate double unsymmetric \n" ENTRIES, SAMPLE);
  expect("Pump 7, run 2\n\n% exported\n" GENERAL ENTRIES, SAMPLE);
  expect("A title put before a file with a mark\n\xEF\xBB\xBF" GENERAL ENTRIES, SAMPLE);
}

TEST(blank_lines_and_comments) {
  expect(GENERAL
         "\n% one\n \t\n2 3 3 % sizes\n\n1 1 1.5 # first\n  % two\n\t2\t1\t-2 \n#three\n1 3 250\n\n% end",
         SAMPLE);
}

TEST(numbers) {
  expect(GENERAL "2 3 3\n1 1 0.15D+01\n2 1 -2d0\n1 3 +.25E+3\n", SAMPLE);
  expect(GENERAL "2.0 3.0 3.0\n+1 01 0x1.8p0\n2.000e+00 1. -2.\n1 3 250\n", SAMPLE);
  expect(COORDINATE("integer general") ENTRIES, SAMPLE);
  expect(ARRAY("real general") "1 2\n1.5-300\n-2.5+300\n", "1.5e-300 -2.5e+300;");
  expect(ARRAY("real general") "1 5\nInf\n-infinity\n+INF\nNaN\n1e-999\n", "inf -inf inf nan 0;");
  expect(ARRAY("integer general") "1 1\n18446744073709551615\n", "1.84467e+19;");
}

TEST(fields) {
  expect(COORDINATE("pattern general") "2 2 2\n1 2\n2 1\n", ". 1;1 .;");
  expect(COORDINATE("complex general") "1 2 1\n1 2 3 -4\n", ". 3-4i;");
  expect_with((weft_market_options){.value_type = WEFT_CF64}, GENERAL "1 1 1\n1 1 3\n", "3+0i;");
  expect_with((weft_market_options){.value_type = WEFT_F64}, COORDINATE("complex general") "1 1 1\n1 1 3 0\n",
              "3;");
}

TEST(either_triangle) {
  expect(COORDINATE("real symmetric") "2 2 2\n1 1 4\n2 1 3\n", "4 3;3 .;");
  expect(COORDINATE("real symmetric") "2 2 2\n1 1 4\n1 2 3\n", "4 3;3 .;");
  expect(COORDINATE("real skew-symmetric") "2 2 2\n2 1 3\n2 2 0\n", ". -3;3 0;");
  expect(COORDINATE("real skew-symmetric") "2 2 1\n1 2 3\n", ". 3;-3 .;");
  expect(COORDINATE("complex hermitian") "2 2 2\n1 2 3 4\n2 2 5 0\n", ". 3+4i;3-4i 5+0i;");
  expect(COORDINATE("complex symmetric") "2 2 1\n2 1 3 4\n", ". 3+4i;3+4i .;");
  expect(COORDINATE("complex skew-symmetric") "2 2 1\n2 1 3 4\n", ". -3-4i;3+4i .;");
  expect(COORDINATE("real hermitian") "2 2 1\n2 1 3\n", ". 3;3 .;");
}

TEST(arrays) {
  expect(ARRAY("real general") "2 3\n1\n2\n3\n0\n5\n6\n", "1 3 5;2 0 6;");
  expect(ARRAY("real symmetric") "3 3\n1\n2\n3\n4\n5\n6\n", "1 2 3;2 4 5;3 5 6;");
  expect(ARRAY("real skew-symmetric") "3 3\n1\n2\n3\n", ". -1 -2;1 . -3;2 3 .;");
  expect(ARRAY("complex hermitian") "2 2\n1 0\n2 3\n4 0\n", "1+0i 2-3i;2+3i 4+0i;");
}

TEST(vectors) {
  expect("%%MatrixMarket vector array real general\n3\n1\n0\n3\n", "1;0;3;");
  expect("%%MatrixMarket vector coordinate real general\n3 2\n3 7\n1 5\n", "5;.;7;");
}

TEST(empty_matrices) {
  expect(GENERAL "2 2 0", ". .;. .;");
  expect(GENERAL "0 0 0\n", "");
  expect(ARRAY("real general") "3 0\n", ";;;");
  expect(ARRAY("real general") "0 3\n", "");
}

TEST(duplicates_add_in_the_order_of_the_file) {
  expect(GENERAL "1 2 4\n1 2 1e300\n1 1 2\n1 2 -1e300\n1 2 1\n", "2 1;");
  expect(COORDINATE("pattern symmetric") "2 2 2\n2 1\n2 1\n", ". 2;2 .;");
}

TEST(edge_lists) {
  const weft_market_options edges = {.format = WEFT_FORMAT_EDGES};
  expect_with(edges, "# Nodes: 3 Edges: 2\r\n# FromNodeId\tToNodeId\r\n0\t2\r\n1\t0\r\n",
              ". . 1;1 . .;. . .;");
  expect_with(edges, "% weighted\n0 1 0.5\n1 1 -2", ". 0.5;. -2;");
  expect_with(edges, "\xEF\xBB\xBFnode_1,node_2,weight\n0,1,0.5\n1, 0, 2\n", ". 0.5;2 .;");
}

static void expect_edges(const char *file, const char *want) {
  expect_with((weft_market_options){.format = WEFT_FORMAT_EDGES}, file, want);
}

#define PATH ". . .;1 . .;. 1 .;"
#define WEIGHTED_PATH ". . .;7 . .;. 0.5 .;"

TEST(row_labels_are_not_nodes) {
  expect_edges("\tsource\ttarget\n0\t2\t1\n1\t1\t0\n", PATH);
  expect_edges("\xEF\xBB\xBF\ta\tb\tc\r\nfirst edge\t2\t1\t0.5\r\nnext\t1\t0\t7\r\n", WEIGHTED_PATH);
  expect_edges(",a,b\n0,2,1\n1,1,0\n", PATH);
  expect_edges("\"\",\"from\",\"to\",\"w\"\n\"1, or \"\"one\"\"\",2,1,0.5\n\"2\",1,0,7\n", WEIGHTED_PATH);
  expect_edges(",Unnamed: 0,u,v\n0,0,2,1\n1,1,1,0\n", PATH);
  expect_edges("#,Source,Target\n1,2,1\n2,1,0\n", PATH);
  expect_edges("index  src  dst\n    0    2    1\n    1    1    0\n", PATH);
  expect_edges("edge_id,node1,node2\n5,2,1\n6,1,0\n", PATH);
  expect_edges("id,from_bus,to_bus\n5,2,1\n6,1,0\n", PATH);
  expect_edges("Id,a,b,Weight\n5,2,1,0.5\n6,1,0,7\n", WEIGHTED_PATH);
}

TEST(names_that_agree_with_their_fields) {
  expect_edges("\tfrom\tto\n\t2\t1\n\t1\t0\n", PATH);
  expect_edges("  from  to # of a road, by number\n2 1\n1 0\n", PATH);
  expect_edges("From Node\tTo Node\n2\t1\n1\t0\n", PATH);
  expect_edges("first stop, last stop,\n2, 1,\n1, 0,\n", PATH);
  expect_edges("#, a comment, with commas\nid,parent\n2,1\n1,0\n", PATH);
  expect_edges("id,parent,weight\n2,1,0.5\n1,0,7\n", WEIGHTED_PATH);
  expect_edges("V1,V2,V3\n2,1,0.5\n1,0,7\n", WEIGHTED_PATH);
  expect_edges("row,col,value\n2,1,0.5\n1,0,7\n", WEIGHTED_PATH);
  expect_edges("источник,цель,вес\n2,1,0.5\n1,0,7\n", WEIGHTED_PATH);
  expect_edges("source,target,total\n# A comment long enough to push the first edge into a later block.\n"
               "2,1,0.5\n1,0,7\n",
               WEIGHTED_PATH);
}
