/* libarchive stops at an archive's last member, and does not verify a member that is skipped. So everything
 * is read here, and the archive's own end is looked for. */
#include "formats/archive/container.h"

#include "base/memory.h"
#include "formats/numbers.h"

weft_status container_open(stream *from, char *damage, container **opened) {
  TRY(ALLOCATE_ZEROED(*opened, 1));
  container *c = *opened;
  c->in.from = from;
  c->in.damage = damage;
  c->names_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  TRY(libarchive_new_reader(&c->reader));
  (void)libarchive.read_support_format_tar(c->reader);
  (void)libarchive.read_support_format_zip_streamable(c->reader);
  if (libarchive.read_open(c->reader, &c->in, NULL, inlet_next, NULL) != ARCHIVE_OK)
    inlet_note_error(&c->in, c->reader);
  return WEFT_OK;
}

void container_close(container *c) {
  if (c && c->reader) (void)libarchive.read_free(c->reader);
  if (c && c->names_locale) freelocale(c->names_locale);
  free(c);
}

int64_t container_read(void *context, void *buffer, size_t capacity, const char **reason) {
  container *c = context;
  if (!c->is_readable) {
    *reason = "the member is encrypted: unpack the archive first";
    return -1;
  }
  const la_ssize_t got = libarchive.read_data(c->reader, buffer, capacity);
  if (got >= 0) return got;
  inlet_note_error(&c->in, c->reader);
  *reason = inlet_fault(&c->in);
  return -1;
}

static void finish_member(container *c) {
  const void *block = NULL;
  size_t size = 0;
  la_int64_t offset = 0;
  int status = ARCHIVE_OK;
  while (status == ARCHIVE_OK) status = libarchive.read_data_block(c->reader, &block, &size, &offset);
  if (status != ARCHIVE_EOF) inlet_note_error(&c->in, c->reader);
}

/* Other names may have been recoded, so they cannot be looked for. */
static void keep_ascii_name(container *c, const char *name) {
  for (const char *at = name; *at; at++)
    if (*at & 0x80 || *at == '\\') return;
  if (c->names_length + strlen(name) >= sizeof c->names) return;
  c->names_length = (size_t)(stpcpy(c->names + c->names_length, name) + 1 - c->names);
}

/* No checksum covers a name, but the directory repeats it. */
static bool lists_names(const container *c, unsigned char *directory, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    if (directory[i] == '\\') directory[i] = '/'; /* as libarchive has */
  for (const char *name = c->names; name < c->names + c->names_length; name += strlen(name) + 1)
    if (!memmem(directory, bytes, name, strlen(name))) return false;
  return true;
}

static size_t field_at(const unsigned char *at, int bytes) {
  return (size_t)number_at(at, (number_format){'u', bytes, false});
}

/* The count matters because libarchive passes over a member whose signature is damaged. */
static bool zip_is_whole(container *c) {
  enum { END_BYTES = 22, COUNT_AT = 10, DIRECTORY_BYTES_AT = 12, COMMENT_LENGTH_AT = 20, MANY = 0xFFFF };
  enum { ZIP64_END_BYTES = 76 };
  size_t length = 0;
  unsigned char *tail = inlet_tail(&c->in, &length);
  for (size_t left = END_BYTES; left <= length; left++) {
    unsigned char *end = tail + length - left;
    if (memcmp(end, "PK\5\6", 4) != 0 || END_BYTES + field_at(end + COMMENT_LENGTH_AT, 2) > left) continue;
    const size_t count = field_at(end + COUNT_AT, 2), before = length - left;
    const bool is_zip64 = before >= ZIP64_END_BYTES && memcmp(end - ZIP64_END_BYTES, "PK\6\6", 4) == 0;
    const size_t bytes = field_at(end + DIRECTORY_BYTES_AT, 4) + (is_zip64 ? ZIP64_END_BYTES : 0);
    return (count == MANY || count == (size_t)(c->members & MANY)) &&
           (bytes > before || lists_names(c, end - bytes, bytes));
  }
  return false;
}

static void finish_archive(container *c) {
  const int format = libarchive.format(c->reader) & ARCHIVE_FORMAT_BASE_MASK;
  const bool had_end_mark =
      libarchive.filter_bytes(c->reader, -1) > libarchive.read_header_position(c->reader);
  inlet_finish(&c->in);
  if (format == ARCHIVE_FORMAT_TAR && !had_end_mark)
    inlet_note_damage(&c->in, "tar: the mark of the archive's end is missing");
  if (format == ARCHIVE_FORMAT_ZIP && !zip_is_whole(c))
    inlet_note_damage(&c->in, "zip: the directory is missing, or lists other members");
}

/* libarchive recodes a name for the thread's locale, and drops one that does not fit it. */
static int next_header(container *c, struct archive_entry **entry, const char **name) {
  locale_t programs = uselocale(c->names_locale);
  const int status = libarchive.read_next_header(c->reader, entry);
  *name = status == ARCHIVE_OK || status == ARCHIVE_WARN ? libarchive.entry_pathname(*entry) : NULL;
  (void)uselocale(programs);
  return status == ARCHIVE_WARN ? ARCHIVE_OK : status;
}

const char *container_next(container *c) {
  for (;;) {
    if (c->is_readable && !inlet_fault(&c->in)) finish_member(c);
    if (inlet_fault(&c->in)) return NULL;
    struct archive_entry *entry = NULL;
    const char *name = NULL;
    const int status = next_header(c, &entry, &name);
    if (status != ARCHIVE_OK) {
      status == ARCHIVE_EOF ? finish_archive(c) : inlet_note_error(&c->in, c->reader);
      return NULL;
    }
    c->members++;
    c->is_readable = !libarchive.entry_is_encrypted(entry);
    if (libarchive.entry_filetype(entry) != AE_IFREG) continue;
    if (name) keep_ascii_name(c, name);
    return name ? name : "?";
  }
}
