#include "formats/plain.h"

#include <inttypes.h>

#include "formats/boeing.h"
#include "formats/listing_entries.h"
#include "formats/market_header.h"
#include "formats/npy.h"
#include "formats/petsc.h"
#include "formats/table_header.h"

weft_status named(const char *name, weft_status status) {
  return status == WEFT_OK ? WEFT_OK : FAIL(status, "%s: %s", name, weft_last_error());
}

static weft_status read_lines(source *s, cursor *t, content kind, const read_request *request, coo *entries) {
  if (kind == CONTENT_BOEING) return boeing_read(s, t, request, entries);
  const weft_format format = kind == CONTENT_MARKET                       ? WEFT_FORMAT_AUTO
                             : kind == CONTENT_KONECT && !request->format ? WEFT_FORMAT_EDGES
                                                                          : request->format;
  listing_header header = {0};
  TRY(format ? table_read_header(s, t, format, &header) : market_read_header(s, t, &header));
  return listing_read_entries(s, t, &header, request, entries);
}

weft_status plain_read(stream *bytes, content kind, const char *name, const read_request *request,
                       coo *entries) {
  weft_status status = content_check(kind, request->format);
  if (status == WEFT_OK && kind == CONTENT_NPY) return named(name, npy_read_dense(bytes, request, entries));
  if (status == WEFT_OK && kind == CONTENT_PETSC) return named(name, petsc_read(bytes, request, entries));

  source s = {.bytes = bytes, .capacity = request->block_bytes};
  cursor t = {.line = 1};
  if (status == WEFT_OK) status = source_open(&s, &t);
  if (status == WEFT_OK) status = read_lines(&s, &t, kind, request, entries);
  source_close(&s);
  return status == WEFT_OK ? WEFT_OK
                           : FAIL(status, "%s: line %" PRId64 ": %s", name, t.line, weft_last_error());
}
