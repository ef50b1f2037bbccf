/* Rutherford-Boeing and Harwell-Boeing files. tests/tool has those that SciPy writes. */
#include "expecting.h"

#define HEAD(type, formats) "A title        |key\n  3  1  1  1\n" type " 0\n" formats "\n"
#define PATTERN "(3I2) (3I2) "
#define LOWER " 1 3 4\n 1 2 2\n"

TEST(boeing_types) {
  expect(HEAD("rua 2 2 3", PATTERN "(3E9.2)") LOWER " 1.50E+00-2.00E+00 4.00E+00\n", "1.5 .;-2 4;");
  expect(HEAD("RSA 2 2 3", PATTERN "(2F4.1)") LOWER " 1.5-2.0\n 4.0", "1.5 -2;-2 4;");
  expect(HEAD("isa 2 2 3", PATTERN "(3I2)") LOWER " 1-2 4\n", "1 -2;-2 4;");
  expect(HEAD("psa 2 2 3", PATTERN) LOWER, "1 1;1 1;");
  expect(HEAD("cha 2 2 3", PATTERN "(4F3.0)") LOWER " 1. 0. 2.-3.\n 4. 0.\n", "1+0i 2+3i;2-3i 4+0i;");
  expect(HEAD("rza 2 2 1", PATTERN "(3F4.1)") " 1 2 2\n 2\n 1.5\n", ". -1.5;1.5 .;");
  expect(HEAD("rra 1 2 0", PATTERN "(3F4.1)") " 1 1 1\n", ". .;");
}

TEST(boeing_fields) {
  expect(HEAD("rua 2 2 3",
              "(3I1)(2i1)(1P,2D9.2)") "134\r\n12\r\n2\r\n 1.50D+00-2.00D 00  CARD0007\r\n 4.00-100\r\n",
         "1.5 .;-2 4e-100;");
  expect(HEAD("rua 2 2 3", PATTERN "( 1P3ES26.16E3 )") LOWER "1.5e0 -2.e+0 4.0e0\n", "1.5 .;-2 4;");
  expect("\n 5 1 1 1 1\nRUA 2 2 3 0\n" PATTERN "(3(F4.1)) (2F4.1)\nF   1 0\n" LOWER
         " 1.5-2.0 4.0\n 7.0 8.0\n",
         "1.5 .;-2 4;");
}

TEST(bad_boeing_files) {
  refuse("A title\n  3  1  1  1\nRUA   2   2   2   0\n", 3,
         "ends in its Rutherford-Boeing or Harwell-Boeing header");
  refuse_with((weft_market_options){0}, WEFT_ERROR_UNSUPPORTED, HEAD("rse 2 2 3", PATTERN), 3,
              "finite elements");
  refuse(HEAD("psa 2 3 3", PATTERN), 3, "must be square");
  refuse(HEAD("rua 2 2 3", PATTERN), 4, "format of the values is missing");
  refuse(HEAD("pua 2 2 3", "(3A4) (3I2)"), 4, "\"(3A4)\"");
  refuse(HEAD("pua 2 2 3", PATTERN) " 1 4 3\n", 5, "must rise");
  refuse(HEAD("pua 2 2 3", PATTERN) " 1 2 3\n", 5, "2 entries, but the header announces 3");
  refuse(HEAD("pua 2 2 3", PATTERN) " 1 3 4\n 1 3 2\n", 6, "row index 3 is out of range");
  refuse(HEAD("psa 2 2 3", PATTERN) " 1 3 4\n 1 2 1\n", 6, "both triangles");
  refuse(HEAD("rua 2 2 3", PATTERN "(2F4.1)") LOWER " 1.5-2.0\n", 7, "ends before its last value");
  refuse(HEAD("rua 2 2 3", PATTERN "(3E9.2)") LOWER " 1.50E+00-2.00E+00 4.0\n", 7,
         "does not keep to its format");
  refuse(HEAD("rua 2 2 3", PATTERN "(3F4.1)") LOWER "  15 -20  40\n", 7, "ambiguous");
  refuse(HEAD("rua 2 2 3", PATTERN "(1P3F4.1)") LOWER " 1.5-2.0 4.0\n", 7, "ambiguous");
}
