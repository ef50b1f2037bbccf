#include "formats/table_header.h"

#include <string.h>

#include "formats/table_columns.h"
#include "formats/table_line.h"

/* SNAP's "# Undirected graph: ...". */
static bool declares_undirected(cursor t) {
  if (*t.at != '#' && *t.at != '%') return false;
  while (*t.at == '#' || *t.at == '%') t.at++;
  return text_take(&t, "undirected");
}

static void note_graph(cursor line, listing_header *header) {
  if (header->graph || header->is_dense) return;
  header->graph = konect_kind(line);
  header->is_konect = header->graph != GRAPH_UNDECLARED;
  if (declares_undirected(line)) header->graph = GRAPH_UNDIRECTED;
}

/* Excel's way to name the separator, which the lines show anyway. */
static bool is_separator_hint(cursor t) { return text_starts_with(&t, "sep="); }

weft_status table_read_header(source *s, cursor *t, weft_format format, listing_header *header) {
  *header = (listing_header){.format = format,
                             .is_dense = format == WEFT_FORMAT_TABLE,
                             .rows = WEFT_MAX_DIMENSION,
                             .cols = WEFT_MAX_DIMENSION,
                             .entries = INT64_MAX};
  column_names names = {0};
  while (t->at < t->end) {
    text_skip_byte_order_mark(t);
    const cursor line = *t;
    if (take_banner_word(t)) return FAIL(WEFT_ERROR_FORMAT, "this is a Matrix Market file: remove its title");
    note_graph(line, header);
    const bool skipped = is_separator_hint(line) || (!names.count && column_names_read(line, &names));
    if (!skipped && table_has_cell(line)) {
      *t = line;
      return columns_match(&names, line, header, &t->line);
    }
    TRY(source_next_line(s, t));
  }
  t->line--;
  return FAIL(WEFT_ERROR_FORMAT, "the file has no %s",
              header->is_dense ? "numbers" : weft_format_name(format));
}
