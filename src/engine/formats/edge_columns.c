#include "formats/edge_columns.h"

#include <string.h>

/* What a name says of its column. The first three are also places, counted from the end of the labels. */
typedef enum { SOURCE, TARGET, WEIGHT, LABEL, LABEL_OR_NODE, UNKNOWN } role;

static bool skip(const char **word, const char *start) {
  const bool found = strncmp(*word, start, strlen(start)) == 0;
  if (found) *word += strlen(start);
  return found;
}

/* Without `any_ending`, a known word must stand alone or as in "FromNodeId". */
static role role_of(const char *word, bool any_ending) {
  static const char *const known[UNKNOWN][8] = {
      [SOURCE] = {"source", "src", "from", "row"},
      [TARGET] = {"target", "tgt", "destination", "dest", "dst", "to", "column", "col"},
      [WEIGHT] = {"weight", "value"},
      [LABEL_OR_NODE] = {"id", "index", "idx", "edge"}};
  if (!*word || skip(&word, "unnamed")) return LABEL; /* pandas reads an empty name as "Unnamed: 0" */
  for (role r = SOURCE; r < UNKNOWN; r++)
    for (size_t i = 0; i < sizeof known[r] / sizeof *known[r] && known[r][i]; i++) {
      const char *rest = word;
      if (!skip(&rest, known[r][i])) continue;
      (void)(skip(&rest, "node") || skip(&rest, "vertex"));
      (void)(skip(&rest, "id") || skip(&rest, "index"));
      if (!*rest || any_ending) return r;
    }
  return UNKNOWN;
}

static role role_at(const column_names *names, int place) {
  return place < names->count && place < MOST_NAMES ? role_of(names->words[place], false) : UNKNOWN;
}

/* Bytes outside ASCII count as letters. */
static void keep_word(cursor cell, char word[NAME_BYTES]) {
  for (int length = 0; cell.at < cell.end && length < NAME_BYTES - 1; cell.at++) {
    const int c = lower(*cell.at);
    if (is_digit(*cell.at) || (c >= 'a' && c <= 'z') || c & 0x80) word[length++] = (char)c;
  }
}

/* A comma, else a tab, else ' ' for blanks: names may hold the lesser ones. */
static char separator_of(cursor t) {
  char separator = ' ';
  while (text_has_word(&t)) {
    const size_t length = text_word_length(&t, false);
    if (memchr(t.at, ',', length)) return ',';
    t.at += length;
    const char *gap = t.at;
    if (text_has_word(&t) && memchr(gap, '\t', (size_t)(t.at - gap))) separator = '\t';
  }
  return separator;
}

bool column_names_read(cursor line, column_names *names) {
  column_names found = {.text = text_quote_line(&line), .line = line.line};
  while (line.at[found.tabs] == '\t') found.tabs++;
  const bool numbered = line.at[0] == '#' && line.at[1] == ','; /* a comment, or a spreadsheet's "#" column */
  line.at += numbered;
  found.separator = separator_of(line);
  for (int place = 0; text_has_word(&line); place++) {
    const cursor cell = text_cell(&line, found.separator);
    if (cell.at == cell.end) continue;
    if (is_digit(*cell.at) || strchr("+-.", *cell.at)) return false;
    if (place < MOST_NAMES) keep_word(cell, found.words[place]);
    found.count = place + 1;
  }
  if (!found.count || (numbered && (role_at(&found, 1) != SOURCE || role_at(&found, 2) != TARGET)))
    return false;
  *names = found;
  return true;
}

/* Whether the names at a place and the next go together: "node1" and "node2", or "from_bus" and "to_bus". */
static bool is_pair(const column_names *names, int place) {
  if (place + 1 >= names->count || place + 1 >= MOST_NAMES) return false;
  const char *first = names->words[place], *second = names->words[place + 1];
  const size_t length = strlen(first);
  return (length > 1 && length == strlen(second) && memcmp(first, second, length - 1) == 0) ||
         (role_of(first, true) == SOURCE && role_of(second, true) == TARGET);
}

/* Whether the names suggest that the source is at this place. */
static bool starts_edge(const column_names *names, int place) {
  return role_at(names, place) == SOURCE || role_at(names, place + 1) == TARGET ||
         role_at(names, place + 2) == WEIGHT || is_pair(names, place);
}

/* The named columns before the source. Two columns are always left for the nodes. */
static int count_labels(const column_names *names) {
  int labels = 0;
  for (; labels + 2 < names->count; labels++) {
    const role said = role_at(names, labels);
    if (said != LABEL && !(said == LABEL_OR_NODE && starts_edge(names, labels + 1))) break;
  }
  return labels;
}

/* `unnamed` columns come before the first name. */
static weft_status check_order(const column_names *names, int labels, int unnamed) {
  static const char *const words[] = {[SOURCE] = "source", [TARGET] = "target", [WEIGHT] = "weight"};
  for (int place = labels; place < names->count; place++) {
    const role said = role_at(names, place);
    if (said <= WEIGHT && place != labels + (int)said)
      return FAIL(WEFT_ERROR_FORMAT,
                  "the header %s has the %s in column %d, but an edge is a source, a target and perhaps a "
                  "weight, in that order: cut or reorder the columns",
                  names->text.text, words[said], unnamed + place + 1);
  }
  if (names->count - labels > 2 && !starts_edge(names, labels) &&
      (role_at(names, labels) == LABEL_OR_NODE || is_pair(names, labels + 1)))
    return FAIL(WEFT_ERROR_FORMAT,
                "the header %s does not say whether column %d holds row labels or sources: name the nodes' "
                "columns source and target",
                names->text.text, unnamed + labels + 1);
  return WEFT_OK;
}

/* Blanks or commas separate them. */
static int count_fields(cursor t) {
  int count = 0;
  for (; text_has_word(&t); count++) {
    t.at += text_word_length(&t, true);
    text_skip_blanks(&t);
    t.at += *t.at == ',';
  }
  return count;
}

static weft_status check_count(const column_names *names, int named, cursor first_edge, int found) {
  if (named == found) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the header %s has %d column%s, but the line %s has %d: %s",
              names->text.text, named, named == 1 ? "" : "s", text_quote_line(&first_edge).text, found,
              column_names_read(first_edge, &(column_names){0})
                  ? "only one line of names may come before the edges"
              : found > named ? "name every column, with \"index\" for one of row labels"
                              : "every name needs a field");
}

weft_status columns_match(const column_names *names, cursor first_edge, market_header *header,
                          int64_t *line) {
  const int unnamed = names->separator == '\t' && *first_edge.at != '\t' ? names->tabs : 0;
  const int named = count_labels(names);
  header->labels = unnamed + named;
  header->separator = names->separator;
  cursor rest = first_edge;
  int labels = 0;
  for (; labels < header->labels && text_has_word(&rest); labels++) (void)text_cell(&rest, names->separator);
  const int fields = count_fields(rest);
  header->numbers = fields > 2;
  if (!names->count) return WEFT_OK;

  weft_status status = check_count(names, unnamed + names->count, first_edge, labels + fields);
  if (status == WEFT_OK) status = check_order(names, named, unnamed);
  if (status != WEFT_OK) *line = names->line;
  return status;
}
