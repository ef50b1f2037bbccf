#include <string.h>

#include "check.h"
#include "reading.h"

TEST(writes_any_index_types_and_arrays) {
  char text[256] = "";
  FILE *stream = fmemopen(text, sizeof text, "w");
  CHECK_OK(weft_market_write(stream, &(weft_csr){.rows = 2,
                                                 .cols = 3,
                                                 .nnz = 2,
                                                 .row_offsets = (int64_t[]){1, 1, 3},
                                                 .columns = (int64_t[]){3, 1},
                                                 .values = (double[]){0.1, -2},
                                                 .offset_type = WEFT_I64,
                                                 .column_type = WEFT_I64,
                                                 .index_base = 1}));
  CHECK_OK(weft_market_write(stream, &(weft_csr){.rows = 4, .cols = 5}));
  CHECK_OK(weft_market_write_array(stream, 1, 2, WEFT_CF32, (float[]){1, 2.5F, 3, -4}));
  (void)fclose(stream);
  CHECK(strcmp(text, GENERAL "2 3 2\n2 3 0.1\n2 1 -2\n" GENERAL
                             "4 5 0\n" ARRAY("complex general") "1 2\n1 2.5\n3 -4\n") == 0);
}

TEST(a_failed_write_is_an_error) {
  FILE *full = fopen("/dev/full", "w");
  if (!full) SKIP("there is no /dev/full");
  CHECK_FAILS(weft_market_write_array(full, 1, 1, WEFT_F64, (double[]){1}), WEFT_ERROR_IO, "No space");
  (void)fclose(full);
}

TEST(a_bad_matrix_writes_nothing) {
  char text[64] = "";
  FILE *stream = fmemopen(text, sizeof text, "w");
  CHECK_FAILS(weft_market_write(stream, &(weft_csr){.rows = 1,
                                                    .cols = 1,
                                                    .nnz = 1,
                                                    .row_offsets = (int32_t[]){0, 1},
                                                    .columns = (int32_t[]){1},
                                                    .values = (double[]){1}}),
              WEFT_ERROR_ARGUMENT, "columns[0]");
  CHECK_FAILS(weft_market_write_array(stream, 1, 1, WEFT_F64, NULL), WEFT_ERROR_ARGUMENT, "values");
  (void)fclose(stream);
  CHECK(text[0] == '\0');
}
