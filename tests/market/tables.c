/* Edge lists, triplets and rows of values, as other programs save them. */
#include "expecting.h"

static const weft_market_options edges = {.format = WEFT_FORMAT_EDGES},
                                 triplets = {.format = WEFT_FORMAT_TRIPLETS},
                                 table = {.format = WEFT_FORMAT_TABLE};

#define GRAPH ". 1.5;2 .;"

TEST(edges_from_spreadsheets) {
  expect_with(edges, "\"source\",\"target\",\"weight\"\n\"0\",\"1\",\"1.5\"\n\"1\",\"0\",\" 2 \"\n", GRAPH);
  expect_with(edges, "sep=;\nsource;target;weight, kg\n0;1;1.5\n1; 0; 2\n", GRAPH);
  expect_with(edges, "0;1;1,5;\n;;;\n1;0;2;\n", GRAPH);
  expect_with(edges, ",,,\nsource,target,weight,,\n0,1,1.5,,\n\"\",\"\"\n1,0,2,,\n,,\n", GRAPH);
  expect_with(edges, "a,b,\"c;d\" # x;y\n0,1,1.5 # x;y\n1,0,2\n", GRAPH);
  expect_with(edges, "source,target,weight,road,note\n0,1,1.5,High Street,\n1,0,2,,checked\n", GRAPH);
  refuse_with(edges, WEFT_ERROR_FORMAT, "Source,Target,Weight,Type\n0,1,2,Undirected\n", 2, "extra field");
  refuse_with(edges, WEFT_ERROR_FORMAT, "source,target,weight\n0,1,\n", 2, "value is missing");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0;1;1,5\n1;0;2.000\n", 2, "both commas and points");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0\t1\t1,5\n", 1, "write a decimal point");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0,1,1.5\n1,,2\n", 2, "target node is missing");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0,1,1.5\n1,0,\n", 2, "value is missing");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0,1,\"1.5\n", 1, "not a number");
}

TEST(edges_from_r_and_pandas) {
  expect_with(edges, "\"from\" \"to\" \"w\"\n\"1\" 0 1 1.5\n\"2\" 1 0 2\n", GRAPH);
  expect_with(edges, "\"1\"\t0\t1\n\"2\"\t1\t0\n", ". 1;1 .;");
  expect_with(edges, "\"\";\"from\";\"to\";\"w\"\n\"1\";0;1;1,5\n\"2\";1;0;2\n", GRAPH);
  expect_with(edges, ",0,1,2\n0,0.0,1.0,1.5\n1,1.0,0.0,2.0\n", GRAPH);
  refuse_with(edges, WEFT_ERROR_FORMAT, ",0,1\n,1,2\n", 2, "first column is empty");
}

TEST(edges_from_networkx) {
  expect_with(edges, "0 1 {}\n1 0 {'weight': 2}\n", ". 1;2 .;");
  expect_with(edges, "0,1,{'a': 'x;y', 'weight': np.float64(1.5)}\n1,0,{'weight': 2, 'b': 3}\n", GRAPH);
  expect_with(edges, "0 1 {'a': \"'weight': 7}\", 'b': {'weight': 8}, 'c': 'it\\'s #1'}\n", ". 1;. .;");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0 1 {'weight': 1.5", 1, "no closing brace");
  refuse_with(edges, WEFT_ERROR_FORMAT, "0 1 {'weight': None}", 1, "weight \"None\" is not a number");
}

TEST(undirected_graphs_are_mirrored) {
  expect_with(edges, "# Undirected graph: a.txt\n0 1 3\n2 1 4\n2 2 5\n", ". 3 .;3 . 4;. 4 5;");
  expect_with(edges, "# Undirected graph: both ways\n0 1 3\n1 0 3\n", ". 3;3 .;");
  expect_with(edges, "# Directed graph, once undirected\n0 1\n", ". 1;. .;");
  expect("% sym positive\n% 2 2 2\n1 2 3 946681200\n2 1 3 946681201\n", ". . .;. . 6;. 6 .;");
  expect_with(triplets, "% sym unweighted\n2 1 \n", ". 1;1 .;");
  expect_with(triplets, "% asym unweighted\n2 1 1 946681200\n", ". .;1 .;");
  expect("% bip unweighted\n1 2\n", ". . .;. . 1;");
}

TEST(triplets_count_from_one) {
  expect_with(triplets, "1 1  4.000000000000000e+00\n2 3 -1.\n", "4 . .;. . -1;");
  expect_with(triplets, "   1.0000000e+00   2.0000000e+00   3.0000000e+00   4.0000000e+00\n", ". 3+4i;");
  expect_with(triplets, "\"\",\"i\",\"j\",\"x\"\n\"1\",1,1,4\n\"2\",2,2,0\n", "4 .;. 0;");
  expect_with(triplets, "row,col,value,imag\n1,1,3,4\n", "3+4i;");
  expect_with(triplets, "row,col,value,step\n1,1,3,4\n", "3;");
  refuse_with(triplets, WEFT_ERROR_FORMAT, "i,j,x,step\n1,1,3,4\n", 2, "extra field");
  refuse_with(triplets, WEFT_ERROR_FORMAT, "value,row,col\n3,1,1\n", 1, "the value in column 1");
  refuse_with(triplets, WEFT_ERROR_FORMAT, "1 1 4\n0 1 2\n", 2, "choose the format \"edges\"");
  refuse_with(triplets, WEFT_ERROR_FORMAT, "1,1, 1,2, 4.5\n", 1, "extra field");
  refuse_with(triplets, WEFT_ERROR_FORMAT, GENERAL "1 1 1\n1 1 1\n", 1, "Matrix Market file, not triplets");
}

TEST(rows_of_values) {
  expect_with(table, "# b\nnan\n\n-2\n0\n", "nan;-2;0;");
  expect_with(table, "1 2 3\n4\t5\t6\n", "1 2 3;4 5 6;");
  expect_with(table, "load,wind\n1, 2,\n,,\n3,4,\n", "1 2;3 4;");
  expect_with(table, ",0\n0,1.5\n1,2\n", "1.5;2;");
  expect_with(table, "\"x\"\n\"1\" 1.5\n\"2\" 2\n", "1.5;2;");
  expect_with(table, "\"\";\"x\"\n\"1\";1,5\n", "1.5;");
  expect_with(table, " (1e+00-2.5e-01j)\n(-3+4j)\n", "1-0.25i;-3+4i;");
  expect_with(table, ARRAY("real general") "1 1\n7\n", "7;");
  refuse_with(table, WEFT_ERROR_FORMAT, "1 2\n3\n", 2, "value is missing");
  refuse_with(table, WEFT_ERROR_FORMAT, "1\n2 3\n", 2, "as many values as the first");
  refuse_with(table, WEFT_ERROR_FORMAT, "1,5 2,5\n", 1, "write a decimal point");
  refuse_with(table, WEFT_ERROR_FORMAT, "\"1\"2\n", 1, "missing");
  refuse_with(table, WEFT_ERROR_FORMAT, "#N/A\n1\n", 1, "not a number");
}
