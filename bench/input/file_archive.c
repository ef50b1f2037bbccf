/* Files through libarchive, to which a plain or a compressed file is an archive of one member. The bytes come
 * by way of zlib, which passes all but gzip through, because libarchive does not verify gzip's checksum. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>
#include <zlib.h>

#include "input/input.h"
#include "support/output.h"

enum { READ_BYTES = 1 << 18 };

/* How surely a member is the matrix. */
typedef enum { NEVER, ANY_FILE, MATRIX_FILE, NAMESAKE } rank;

typedef struct {
  rank best;
  char member[PATH_MAX], rival[PATH_MAX]; /* the first and the second of that rank */
  bool ok;
} search;

static const char *trouble(struct archive *archive) {
  static char words[MESSAGE_BYTES];
  const char *detail = archive_error_string(archive);
  const bool from_system = detail && strcmp(detail, strerror(archive_errno(archive))) == 0;
  (void)snprintf(words, sizeof words, from_system ? "%s" : "the file is damaged or cut short (%s)",
                 detail ? detail : "bad data");
  return words;
}

static int64_t read_member(void *archive, void *buffer, size_t capacity, const char **reason) {
  const la_ssize_t got = archive_read_data(archive, buffer, capacity);
  if (got < 0) *reason = trouble(archive);
  return got < 0 ? -1 : got;
}

static rank rank_of(struct archive_entry *entry, const char *member, const char *path, weft_format format) {
  const char *name = basename(member);
  if (archive_entry_filetype(entry) != AE_IFREG || name[0] == '.') return NEVER;
  if (!has_matrix_suffix(name, format)) return ANY_FILE;
  const size_t stem = (size_t)(strrchr(name, '.') - name);
  return is_named_after_folder(member) || strncmp(name, basename(path), stem + 1) == 0 ? NAMESAKE
                                                                                       : MATRIX_FILE;
}

/* A stream cannot be rewound, so each member that is the best so far is read, and dropped if a better
 * follows. */
static void consider(struct archive *archive, struct archive_entry *entry, const char *path,
                     const weft_market_options *options, search *s, weft_market *matrix) {
  const char *member = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
  const rank found = rank_of(entry, member, path, options->format);
  if (found == s->best && !s->rival[0]) (void)snprintf(s->rival, sizeof s->rival, "%s", member);
  if (found <= s->best) return;

  *s = (search){.best = found};
  (void)snprintf(s->member, sizeof s->member, "%s", member);
  char name[MESSAGE_BYTES];
  (void)snprintf(name, sizeof name, archive_format(archive) == ARCHIVE_FORMAT_RAW ? "%s" : "%s (%s)", path,
                 member);
  weft_market_free(matrix);
  s->ok = succeeded(weft_market_read_from(read_member, archive, name, options, matrix));
}

static bool read_archive(struct archive *archive, const char *path, const weft_market_options *options,
                         weft_market *matrix) {
  search s = {.best = NEVER};
  struct archive_entry *entry = NULL;
  int status = ARCHIVE_OK;
  while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN) {
    consider(archive, entry, path, options, &s, matrix);
    if (archive_format(archive) == ARCHIVE_FORMAT_RAW || (s.best == NAMESAKE && !s.ok)) return s.ok;
  }
  if (status != ARCHIVE_EOF) return FAIL("%s: %s", path, trouble(archive));
  if (archive_format(archive) == ARCHIVE_FORMAT_EMPTY) return FAIL("%s: line 1: the file is empty", path);
  if (s.best == NEVER) return FAIL("%s: the archive has no files", path);
  if (s.rival[0])
    return FAIL("%s: either %s or %s could be the matrix: unpack the archive and name one", path, s.member,
                s.rival);
  return s.ok;
}

static la_ssize_t read_file(struct archive *archive, void *file, const void **block) {
  static char buffer[READ_BYTES];
  const int got = gzread(file, buffer, sizeof buffer);
  int fault = Z_OK;
  (void)gzerror(file, &fault);
  *block = buffer;
  if (got > 0 || fault == Z_OK) return got;
  if (fault == Z_ERRNO)
    archive_set_error(archive, errno, "%s", strerror(errno));
  else
    archive_set_error(archive, 0, "gzip: %s", fault == Z_BUF_ERROR ? "early end" : zError(fault));
  return ARCHIVE_FATAL;
}

/* A tar archive ends before the checksum of the gzip around it. */
static bool read_to_end(struct archive *archive, gzFile file, const char *path) {
  const void *block = NULL;
  la_ssize_t got = 1;
  while (got > 0) got = read_file(archive, file, &block);
  return got == 0 || FAIL("%s: %s", path, trouble(archive));
}

static bool read_opened(gzFile file, const char *path, const weft_market_options *options,
                        weft_market *matrix) {
  static int (*const supports[])(struct archive *) = {
      archive_read_support_filter_bzip2,          archive_read_support_filter_xz,
      archive_read_support_filter_zstd,           archive_read_support_format_tar,
      archive_read_support_format_zip_streamable, archive_read_support_format_raw,
      archive_read_support_format_empty};
  struct archive *archive = archive_read_new();
  if (!archive) return FAIL("%s: %s", path, strerror(ENOMEM));
  for (size_t i = 0; i < sizeof supports / sizeof *supports; i++) (void)supports[i](archive);
  const bool ok = archive_read_open(archive, file, NULL, read_file, NULL) == ARCHIVE_OK
                      ? read_archive(archive, path, options, matrix) && read_to_end(archive, file, path)
                      : FAIL("%s: line 1: cannot read on: %s", path, trouble(archive));
  (void)archive_read_free(archive);
  return ok;
}

bool file_read(const char *path, const weft_market_options *options, weft_market *matrix) {
  const bool standard = is_standard_stream(path);
  const char *name = standard ? "standard input" : path;
  gzFile file = standard ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
  if (!file) return FAIL("%s: %s", name, strerror(errno));
  const bool ok = read_opened(file, name, options, matrix);
  (void)gzclose(file);
  return ok;
}
