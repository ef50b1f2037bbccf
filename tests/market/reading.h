/* Reads matrices from memory, for the tests and the fuzzer. */
#ifndef WEFT_TESTS_MARKET_READING_H
#define WEFT_TESTS_MARKET_READING_H

#include <stdbool.h>
#include <weft/weft.h>

#define COORDINATE(rest) "%%MatrixMarket matrix coordinate " rest "\n"
#define ARRAY(rest) "%%MatrixMarket matrix array " rest "\n"
#define GENERAL COORDINATE("real general")

/* In blocks of `block_bytes`, from a callback that gives short counts. The file's name is "test". */
weft_status read_bytes(const char *bytes, size_t count, size_t block_bytes, weft_market_options options,
                       weft_market *matrix);
weft_status read_text(const char *text, weft_market_options options, weft_market *matrix);

/* Bit for bit. Both have 32-bit offsets and count from 0. */
bool same_matrix(const weft_csr *a, const weft_csr *b);

/* Whether the matrix, written and read again, is the same. */
bool survives_writing(const weft_csr *a);

#endif
