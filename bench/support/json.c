#include "support/json.h"

#include <inttypes.h>
#include <math.h>

#include "support/escape.h"

static void begin_member(json *j, const char *key) {
  if (j->depth) fprintf(j->out, "%s\n%*s", j->has_members ? "," : "", 2 * j->depth, "");
  j->has_members = true;
  if (!key) return;
  put_json(j->out, key);
  fputs(": ", j->out);
}

void json_open(json *j, const char *key, char bracket) {
  begin_member(j, key);
  fprintf(j->out, "%c", bracket);
  j->depth++;
  j->has_members = false;
}

void json_close(json *j, char bracket) {
  j->depth--;
  if (j->has_members) fprintf(j->out, "\n%*s", 2 * j->depth, "");
  fprintf(j->out, "%c%s", bracket, j->depth ? "" : "\n");
  j->has_members = true;
}

void json_text(json *j, const char *key, const char *text) {
  begin_member(j, key);
  if (text)
    put_json(j->out, text);
  else
    fputs("null", j->out);
}

void json_integer(json *j, const char *key, int64_t value) {
  begin_member(j, key);
  fprintf(j->out, "%" PRId64, value);
}

void json_number(json *j, const char *key, double value) {
  begin_member(j, key);
  if (isfinite(value))
    fprintf(j->out, JSON_NUMBER, value);
  else
    fputs("null", j->out);
}

void json_boolean(json *j, const char *key, bool value) {
  begin_member(j, key);
  fputs(value ? "true" : "false", j->out);
}
