#include "seeds.h"

#include <endian.h>
#include <string.h>

enum { TAR_BLOCK = 512 };

#define ARRAY_OF(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})

static void put(seed *s, const void *bytes, size_t count) {
  memcpy(s->bytes + s->length, bytes, count);
  s->length += count;
}

static void put_big_endian(seed *s, const void *numbers, size_t bytes, size_t size) {
  for (size_t i = 0; i < bytes; i++)
    put(s, (const char *)numbers + (BYTE_ORDER == BIG_ENDIAN ? i : i ^ (size - 1)), 1);
}

static void put_npy(seed *s, const char *type, const char *shape, const void *data, size_t bytes) {
  char header[128];
  const int length = snprintf(header, sizeof header,
                              "{'descr': '>%s', 'fortran_order': False, 'shape': (%s), }\n", type, shape);
  put(s, "\x93NUMPY\1\0", 8);
  put(s, ARRAY_OF(char, (char)length, 0));
  put(s, header, (size_t)length);
  put_big_endian(s, data, bytes, type[0] == 'S' ? 1 : (size_t)(type[1] - '0'));
}

/* In a tar, not a zip, so that no checksum keeps a changed array from the reader. */
static void put_member(seed *s, const char *name, const char *type, const char *shape, const void *data,
                       size_t bytes) {
  enum { MODE_AT = 100, SIZE_AT = 124, CHECKSUM_AT = 148 };
  char *header = s->bytes + s->length;
  s->length += TAR_BLOCK;
  put_npy(s, type, shape, data, bytes);
  (void)sprintf(header, "%s.npy", name);
  (void)sprintf(header + MODE_AT, "0000644");
  (void)sprintf(header + SIZE_AT, "%011o", (unsigned)(s->bytes + s->length - header - TAR_BLOCK));
  unsigned sum = 8 * ' ';
  for (int i = 0; i < TAR_BLOCK; i++) sum += (unsigned char)header[i];
  (void)sprintf(header + CHECKSUM_AT, "%07o", sum);
  s->length += -s->length % TAR_BLOCK;
}

static void put_npz(seed *s, const char *format) {
  s->is_archive = true;
  put_member(s, "format", "S3", "", format, 3);
  put_member(s, "shape", "i8", "2,", ARRAY_OF(int64_t, 2, 2));
  if (strcmp(format, "coo") == 0) {
    put_member(s, "row", "i4", "3,", ARRAY_OF(int32_t, 1, 0, 1));
    put_member(s, "col", "i8", "3,", ARRAY_OF(int64_t, 0, 0, 1));
    put_member(s, "data", "f4", "3,", ARRAY_OF(float, -2, 1.5F, 4));
  } else if (strcmp(format, "dia") == 0) {
    put_member(s, "offsets", "i4", "2,", ARRAY_OF(int32_t, -1, 0));
    put_member(s, "data", "f8", "2, 2", ARRAY_OF(double, -2, 9, 1.5, 4));
  } else {
    const bool by_columns = strcmp(format, "csc") == 0;
    put_member(s, "indptr", "i4", "3,", ARRAY_OF(int32_t, 0, 1 + by_columns, 3));
    put_member(s, "indices", "i4", "3,", ARRAY_OF(int32_t, 0, by_columns, 1));
    put_member(s, "data", "f8", strcmp(format, "bsr") == 0 ? "3, 1, 1" : "3,", ARRAY_OF(double, 1.5, -2, 4));
  }
  s->length += 2 * TAR_BLOCK;
}

static void put_petsc(seed *s) {
  put_big_endian(s, ARRAY_OF(int32_t, 1211214, 1), sizeof(int32_t));
  put_big_endian(s, ARRAY_OF(double, 7), sizeof(double));
  put_big_endian(s, ARRAY_OF(int32_t, 1211216, 2, 2, 3, 1, 2, 0, 0, 1), sizeof(int32_t));
  put_big_endian(s, ARRAY_OF(double, 1.5, -2, 4), sizeof(double));
}

bool make_seed(int n, seed *s) {
  static const struct {
    weft_format format;
    const char *text;
  } texts[] = {
      {WEFT_FORMAT_AUTO, GENERAL "2 2 3\n1 1 1.5\n2 1 -2\n2 2 4\n"},
      {WEFT_FORMAT_AUTO,
       "t\n3 1 1 1\nRUA 2 2 3 0\n(3I1) (3I2) (1P,2D8.1)\n134\n 1 2 2\n 1.5D+00-2.0D+00\n 4.0D+00\n"},
      {WEFT_FORMAT_AUTO, "% asym positive\n0 0 1.5 99\n1 0 -2 99\n1 1 4 99\n"},
      {WEFT_FORMAT_EDGES, "0 0 {'weight': 1.5}\n1 0 {'a': {'b': \"}\"}, 'weight': -2}\n1 1 {'weight': 4}\n"},
      {WEFT_FORMAT_TRIPLETS, "\"\";\"i\";\"j\";\"x\"\n\"1\";1;1;1,5\n\"2\";2;1;-2\n;;;\n\"3\";2;2;4\n"},
      {WEFT_FORMAT_TABLE, ",0,1\n0,1.5,0\n1,-2,4\n"}};
  static const char *const layouts[] = {"csr", "csc", "coo", "bsr", "dia"};
  const int text_count = sizeof texts / sizeof *texts, layout_count = sizeof layouts / sizeof *layouts;
  *s = (seed){.format = n < text_count ? texts[n].format : WEFT_FORMAT_AUTO};
  if (n < text_count)
    put(s, texts[n].text, strlen(texts[n].text));
  else if (n < text_count + layout_count)
    put_npz(s, layouts[n - text_count]);
  else if (n == text_count + layout_count)
    put_petsc(s);
  else if (n == text_count + layout_count + 1)
    put_npy(s, "f8", "2, 2", ARRAY_OF(double, 1.5, 0, -2, 4));
  return s->length > 0;
}
