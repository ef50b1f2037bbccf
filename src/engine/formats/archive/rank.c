#include "formats/archive/rank.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "formats/npz.h"

#define COMPRESSED "?(.gz|.bz2|.xz|.zst)"

/* How surely a member is the matrix. A name can outrank content, so that a broken matrix is reported and its
 * right-hand side is not read in its place. */
typedef enum {
  NEVER,
  NOTES,
  ANY_FILE,
  NUMBERS,
  TABLE_NAME,
  EDGES_NAME,
  DECLARED,
  NPZ_PART,
  MATRIX_NAME
} evidence;

/* fnmatch is slow and deep on a long name, which no file can have. */
static bool matches(const char *pattern, const char *name) {
  return strlen(name) <= NAME_MAX && fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool is_npz_part(const char *member, content kind) {
  return kind == CONTENT_NPY && npz_part_named(member) != NPZ_PARTS;
}

bool marks_spreadsheet(const char *member) {
  return matches("@(xl/workbook.xml|META-INF/manifest.xml)", member);
}

static evidence evidence_for(const char *member, content kind, weft_format format) {
  const char *name = basename(member);
  const bool wants_table = format == WEFT_FORMAT_EDGES || format == WEFT_FORMAT_TRIPLETS;
  if (name[0] == '.') return NEVER;
  if (is_npz_part(member, kind)) return NPZ_PART;
  if (!wants_table && matches("*.@(mtx|mm|rb|npz)" COMPRESSED, name)) return MATRIX_NAME;
  if (!wants_table && declares_matrix(kind)) return DECLARED;
  if (matches("@(*readme*|licen[sc]e*)", name)) return NOTES;
  if (matches("@(*.edges|*.el|*.edgelist)" COMPRESSED, name) ||
      (kind == CONTENT_KONECT && matches("out.*", name)))
    return EDGES_NAME;
  if (matches("*.@(txt|tsv|csv)" COMPRESSED, name) && (wants_table || kind == CONTENT_NUMBERS))
    return TABLE_NAME;
  return kind == CONTENT_NUMBERS || kind == CONTENT_KONECT || kind == CONTENT_ARCHIVE || declares_matrix(kind)
             ? NUMBERS
             : ANY_FILE;
}

/* Whether `name` is the first `length` bytes of `stem`, and then only suffixes. */
static bool has_stem(const char *name, const char *stem, size_t length) {
  return length && strncmp(name, stem, length) == 0 && matches(".+([!.])" COMPRESSED, name + length);
}

/* SuiteSparse packs NAME/NAME.mtx, with NAME_b.mtx beside it. */
static bool is_namesake(const char *member, const char *archive) {
  const char *name = basename(member), *folder = name > member ? name - 1 : name;
  while (folder > member && folder[-1] != '/') folder--;
  if (name > member && has_stem(name, folder, (size_t)(name - 1 - folder))) return true;
  archive = basename(archive);
  for (const char *dot = strchr(archive, '.'); dot; dot = strchr(dot + 1, '.'))
    if (has_stem(name, archive, (size_t)(dot - archive))) return true;
  return false;
}

int rank_member(const char *member, content kind, const char *archive, weft_format format) {
  const evidence found = evidence_for(member, kind, format);
  return 2 * (int)found + (found != NEVER && found != NPZ_PART && is_namesake(member, archive));
}
