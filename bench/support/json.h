/* Writes indented JSON. A key is NULL in an array and at the top. */
#ifndef WEFT_BENCH_JSON_H
#define WEFT_BENCH_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Enough digits that a count of non-zeros stays whole. */
#define JSON_NUMBER "%.12g"

typedef struct {
  FILE *out;
  int depth;
  bool has_members;
} json;

/* `bracket` is one of { [ and then one of } ]. */
void json_open(json *j, const char *key, char bracket);
void json_close(json *j, char bracket);

void json_text(json *j, const char *key, const char *text); /* NULL is null */
void json_integer(json *j, const char *key, int64_t value);
void json_number(json *j, const char *key, double value); /* null unless finite */
void json_boolean(json *j, const char *key, bool value);

#endif
