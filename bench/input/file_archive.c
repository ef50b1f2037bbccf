/* Files, for a build with libarchive: picks the matrix among a file's members. */
#include <limits.h>

#include "input/container.h"
#include "input/input.h"
#include "support/output.h"

/* How surely a member is the matrix. */
typedef enum { NEVER, ANY_FILE, MATRIX_FILE, NAMESAKE } rank;

typedef struct {
  rank best;
  char member[PATH_MAX], rival[PATH_MAX]; /* the first and the second of that rank */
  weft_status status;                     /* of reading the first */
} search;

static rank rank_of(struct archive_entry *entry, const char *member, const char *path, weft_format format) {
  const char *name = basename(member);
  if (archive_entry_filetype(entry) != AE_IFREG || name[0] == '.') return NEVER;
  if (!has_matrix_suffix(name, format)) return ANY_FILE;
  const size_t stem = (size_t)(strrchr(name, '.') - name);
  return is_named_after_folder(member) || strncmp(name, basename(path), stem + 1) == 0 ? NAMESAKE
                                                                                       : MATRIX_FILE;
}

static bool is_bare(const container *c) { return archive_format(c->archive) == ARCHIVE_FORMAT_RAW; }

/* A stream cannot be rewound, so each member that is the best so far is read, and dropped if a better
 * follows. */
static void consider(container *c, struct archive_entry *entry, const char *path,
                     const weft_market_options *options, search *s, weft_market *matrix) {
  const char *member = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
  const rank found = rank_of(entry, member, path, options->format);
  if (found == s->best && !s->rival[0]) (void)snprintf(s->rival, sizeof s->rival, "%s", member);
  if (found <= s->best) return;

  *s = (search){.best = found};
  (void)snprintf(s->member, sizeof s->member, "%s", member);
  char name[MESSAGE_BYTES];
  (void)snprintf(name, sizeof name, is_bare(c) ? "%s" : "%s (%s)", path, member);
  weft_market_free(matrix);
  s->status = weft_market_read_from(container_read, c, name, options, matrix);
}

/* Whether the rest of the file cannot change the message. Bad text may be the first sign of damage, which a
 * later checksum would name. */
static bool has_failed_for_good(const container *c, const search *s) {
  if (s->status == WEFT_ERROR_FORMAT) return is_bare(c) && !decompressor_is_in_use(c->bytes);
  return s->status != WEFT_OK && (is_bare(c) || s->best == NAMESAKE || container_fault(c));
}

static bool read_members(container *c, const char *path, const weft_market_options *options,
                         weft_market *matrix) {
  search s = {.best = NEVER};
  for (struct archive_entry *entry = container_next(c); entry; entry = container_next(c)) {
    consider(c, entry, path, options, &s, matrix);
    if (has_failed_for_good(c, &s)) return succeeded(s.status);
  }
  if (container_fault(c))
    return FAIL("%s: %s%s", path, c->members ? "" : "line 1: cannot read on: ", container_fault(c));
  if (archive_format(c->archive) == ARCHIVE_FORMAT_EMPTY) return FAIL("%s: line 1: the file is empty", path);
  if (s.best == NEVER) return FAIL("%s: the archive has no files", path);
  if (s.rival[0])
    return FAIL("%s: either %s or %s could be the matrix: unpack the archive and name one", path, s.member,
                s.rival);
  return succeeded(s.status);
}

bool file_read(const char *path, const weft_market_options *options, weft_market *matrix) {
  const char *name = is_standard_stream(path) ? "standard input" : path;
  container c = {0};
  const bool ok = container_open(&c, path) ? read_members(&c, name, options, matrix)
                                           : FAIL("%s: %s", name, last_failure());
  container_close(&c);
  return ok;
}
