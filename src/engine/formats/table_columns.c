#include "formats/table_columns.h"

#include <string.h>

#include "formats/table_line.h"

/* What a name says of its column. The first three are also places, counted from the end of the labels. */
typedef enum { SOURCE, TARGET, WEIGHT, LABEL, LABEL_OR_NODE, UNKNOWN } role;

static bool skip(const char **name, const char *start) {
  const bool found = strncmp(*name, start, strlen(start)) == 0;
  if (found) *name += strlen(start);
  return found;
}

/* Without `any_ending`, a known word must stand alone or as in "FromNodeId". */
static role role_of(const char *name, bool any_ending) {
  static const char *const known[UNKNOWN][8] = {
      [SOURCE] = {"source", "src", "from", "row"},
      [TARGET] = {"target", "tgt", "destination", "dest", "dst", "to", "column", "col"},
      [WEIGHT] = {"weight", "value"},
      [LABEL_OR_NODE] = {"id", "index", "idx", "edge"}};
  if (!*name || skip(&name, "unnamed")) return LABEL; /* pandas reads an empty name as "Unnamed: 0" */
  for (role r = SOURCE; r < UNKNOWN; r++)
    for (size_t i = 0; i < sizeof known[r] / sizeof *known[r] && known[r][i]; i++) {
      const char *rest = name;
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
static void keep_word(cursor cell, char name[NAME_BYTES]) {
  for (int length = 0; cell.at < cell.end && length < NAME_BYTES - 1; cell.at++) {
    const int c = lower(*cell.at);
    if (is_digit(*cell.at) || (c >= 'a' && c <= 'z') || c & 0x80) name[length++] = (char)c;
  }
}

/* A semicolon, else a comma, else a tab, else ' ' for blanks: cells may hold the lesser ones. */
static char separator_of(cursor t) {
  char separator = ' ';
  text_skip_blanks(&t);
  for (bool quoted = false; !is_line_end(*t.at); t.at++) {
    quoted ^= *t.at == '"';
    cursor rest = t;
    if (quoted) continue;
    if (*t.at == '{' || (is_blank(*t.at) && !is_blank(t.at[1]) && !text_has_word(&rest))) break;
    if (*t.at == ';') return ';';
    if (*t.at == ',' || (*t.at == '\t' && separator == ' ')) separator = *t.at;
  }
  return separator;
}

static bool is_name(word cell) {
  return !is_digit(*cell.at) && !strchr("+-.(#", *cell.at) && !word_is_number(cell);
}

/* ",0,1,2": a data frame whose columns have no names. */
static bool is_numbering(cursor line) {
  const char separator = *line.at++;
  if (separator != ',' && separator != ';') return false;
  for (int64_t place = 0, number = 0; table_has_cell(line); place++) {
    const word cell = table_next_cell(&line, separator);
    if (!cell.length || read_digits(cell.at, &number) != cell.at + cell.length || number != place)
      return false;
  }
  return true;
}

bool column_names_read(cursor line, column_names *names) {
  column_names found = {.text = text_quote_line(&line), .line = line.line};
  while (line.at[found.tabs] == '\t') found.tabs++;
  /* A comment, or a spreadsheet's column "#". */
  const bool hashed = text_starts_with(&line, "#,") || text_starts_with(&line, "#;");
  line.at += hashed;
  found.separator = separator_of(line);
  found.quoted = *line.at == '"';
  found.numbered = is_numbering(line);
  for (int place = 0; text_has_word(&line); place++) {
    const cursor cell = text_cell(&line, found.separator);
    const word first = table_next_cell(&(cursor){cell.at, cell.end, 0}, found.separator);
    if (cell.at == cell.end || !first.length) continue;
    if (!found.numbered && !is_name(first)) return false;
    if (place < MOST_NAMES) keep_word(cell, found.words[place]);
    found.count = place + 1;
  }
  if (!found.count || (hashed && (role_at(&found, 1) != SOURCE || role_at(&found, 2) != TARGET)))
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

/* The named columns before the numbers. A column is always left for values, or two for the nodes. */
static int count_labels(const column_names *names, bool dense) {
  int labels = 0;
  for (; labels + (dense ? 1 : 2) < names->count; labels++) {
    const role said = role_at(names, labels);
    if (said != LABEL && !(said == LABEL_OR_NODE && (dense || starts_edge(names, labels + 1)))) break;
  }
  return labels;
}

/* `unnamed` columns come before the first name. */
static weft_status check_order(const column_names *names, int labels, int unnamed, bool edges) {
  static const char *const roles[2][3] = {{"row", "column", "value"}, {"source", "target", "weight"}};
  const char *const *words = roles[edges];
  for (int place = labels; place < names->count; place++) {
    const role said = role_at(names, place);
    if (said <= WEIGHT && place != labels + (int)said)
      return FAIL(WEFT_ERROR_FORMAT,
                  "the header %s has the %s in column %d, but a line is a %s, a %s and perhaps a %s, in that "
                  "order: cut or reorder the columns",
                  names->text.text, words[said], unnamed + place + 1, words[SOURCE], words[TARGET],
                  words[WEIGHT]);
  }
  if (names->count - labels > 2 && !starts_edge(names, labels) &&
      (role_at(names, labels) == LABEL_OR_NODE || is_pair(names, labels + 1)))
    return FAIL(
        WEFT_ERROR_FORMAT,
        "the header %s does not say whether column %d holds row labels or %ss: name the columns %s and %s",
        names->text.text, unnamed + labels + 1, words[SOURCE], words[SOURCE], words[TARGET]);
  return WEFT_OK;
}

static weft_status check_count(const column_names *names, int named, cursor first_row, int found) {
  if (named == found) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the header %s has %d column%s, but the line %s has %d: %s",
              names->text.text, named, named == 1 ? "" : "s", text_quote_line(&first_row).text, found,
              column_names_read(first_row, &(column_names){0})
                  ? "only one line of names may come before the numbers, and nodes must be numbers"
              : found > named
                  ? "name every column, with \"index\" for one of row labels, and source and target for nodes"
                  : "every name needs a field");
}

/* Blanks stay the separator if a comma comes only later, as in "0 1 2,5". */
static char separator_of_numbers(const column_names *names, cursor row) {
  if (names->separator == ';' || separator_of(row) == ';') return ';';
  return table_next_cell(&row, ',').length && row.at[-1] == ',' ? ',' : ' ';
}

/* R's write.table quotes its row names, and gives their column no name. */
static bool has_row_names(const column_names *names, cursor row, bool dense) {
  const char separator = separator_of(row);
  const int cells = table_count_cells(row, separator);
  if (*row.at != '"' ||
      (names->count ? !names->quoted || cells != names->count + 1 : cells < (dense ? 2 : 3)))
    return false;
  (void)table_next_cell(&row, separator);
  return *row.at != '"';
}

/* After the labels. A cell may be empty or hold blanks, if that makes as many as the names call for. */
static int count_fields(const column_names *names, int expected, cursor row, const listing_header *header) {
  cursor rest = row;
  int separated = 0;
  for (; separated + 1 < expected && !is_line_end(*rest.at); separated++)
    if (text_cell(&rest, names->separator).end == rest.at) break;
  (void)text_cell(&rest, names->separator);
  if (names->separator != ' ' && separated > 0 && separated + 1 == expected && !table_has_cell(rest))
    return expected;
  return table_count_cells(row,
                           (char)(header->separator == ' ' && !header->is_dense ? ',' : header->separator));
}

/* Other attributes may follow a weight that is named so, but not Gephi's type, which can make an edge
 * undirected. */
static bool names_other_attributes(const column_names *names, int labels) {
  for (int place = labels + 3; place < names->count && place < MOST_NAMES; place++)
    if (strcmp(names->words[place], "type") == 0) return false;
  return names->count > labels + 3 && role_at(names, labels + 2) == WEIGHT;
}

static bool names_imaginary_part(const column_names *names, int place) {
  return place < MOST_NAMES && strncmp(names->words[place], "im", 2) == 0;
}

static void count_numbers(const column_names *names, int labels, cursor row, int fields,
                          listing_header *header) {
  if (header->is_dense) {
    header->cols = fields > 1 ? fields : 1;
    header->numbers = *table_next_cell(&row, header->separator).at == '(' ? 2 : 1;
  } else if (header->is_konect) {
    header->numbers = header->ignores_rest = fields > 2; /* a time may follow */
  } else if (header->format == WEFT_FORMAT_TRIPLETS && fields == 4 &&
             (!names->count || names_imaginary_part(names, labels + 3))) {
    header->numbers = 2;
  } else {
    header->numbers = fields > 2;
    header->ignores_rest = names_other_attributes(names, labels);
  }
}

weft_status columns_match(const column_names *names, cursor first_row, listing_header *header,
                          int64_t *line) {
  const bool dense = header->is_dense, row_names = has_row_names(names, first_row, dense);
  const int unnamed = row_names ? 1 : names->separator == '\t' && *first_row.at != '\t' ? names->tabs : 0;
  const int named = count_labels(names, dense);
  header->labels = unnamed + named;
  header->label_separator = (char)(row_names ? separator_of(first_row) : names->separator);
  cursor rest = first_row;
  int labels = 0;
  for (; labels < header->labels && text_has_word(&rest); labels++)
    (void)text_cell(&rest, header->label_separator);
  header->separator = separator_of_numbers(names, rest);
  const int fields = count_fields(names, names->count - named, rest, header);
  count_numbers(names, named, rest, fields, header);
  if (names->numbered && *first_row.at == names->separator)
    return FAIL(WEFT_ERROR_FORMAT, "the first column is empty: remove it");
  if (!names->count) return WEFT_OK;

  weft_status status = check_count(names, unnamed + names->count, first_row, labels + fields);
  if (status == WEFT_OK && !dense)
    status = check_order(names, named, unnamed, header->format == WEFT_FORMAT_EDGES);
  if (status != WEFT_OK) *line = names->line;
  return status;
}
