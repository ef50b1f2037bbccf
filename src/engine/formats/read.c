#include "formats/read.h"

#include <unistd.h>

#include "formats/archive/unpack.h"

const char *weft_format_name(weft_format format) {
  static const char *const names[] = {[WEFT_FORMAT_AUTO] = "auto",
                                      [WEFT_FORMAT_EDGES] = "edges",
                                      [WEFT_FORMAT_TRIPLETS] = "triplets",
                                      [WEFT_FORMAT_TABLE] = "table"};
  return (unsigned)format < sizeof names / sizeof *names ? names[format] : NULL;
}

weft_status read_matrix(stream *bytes, const char *name, const weft_market_options *options,
                        size_t block_bytes, weft_market *matrix) {
  const read_request request = {.value_type = options->value_type,
                                .format = options->format,
                                .memory_limit = options->memory_limit ? (double)options->memory_limit
                                                                      : (double)sysconf(_SC_PHYS_PAGES) *
                                                                            (double)sysconf(_SC_PAGESIZE),
                                .block_bytes = block_bytes};
  coo entries = {0};
  const content kind = content_of(bytes);
  weft_status status = is_compressed(kind) || kind == CONTENT_ARCHIVE
                           ? unpack(bytes, name, &request, &entries)
                           : plain_read(bytes, kind, name, &request, &entries);
  if (status == WEFT_OK) status = named(name, coo_to_csr(&entries, &matrix->csr));
  if (status == WEFT_OK) {
    matrix->symmetry = entries.symmetry;
    matrix->dense = entries.dense;
  }
  coo_free(&entries);
  return status;
}
