/* libarchive stops at an archive's last member, and does not verify a member that is skipped. So everything
 * is read here, and the archive's own end is looked for. */
#include "input/container.h"

#include <errno.h>
#include <string.h>

static void keep_tail(container *c, const unsigned char *block, size_t size) {
  const size_t taken = size < sizeof c->tail ? size : sizeof c->tail, room = sizeof c->tail - taken;
  const size_t kept = c->tail_length < room ? c->tail_length : room;
  memmove(c->tail, c->tail + c->tail_length - kept, kept);
  memcpy(c->tail + kept, block + size - taken, taken);
  c->tail_length = kept + taken;
}

static la_ssize_t read_block(struct archive *unused, void *context, const void **block) {
  (void)unused;
  container *c = context;
  const int64_t got = decompressor_read(c->bytes, block);
  if (got > 0) keep_tail(c, *block, (size_t)got);
  return got;
}

bool container_open(container *c, const char *path) {
  static int (*const supports[])(struct archive *) = {
      archive_read_support_format_tar, archive_read_support_format_zip_streamable,
      archive_read_support_format_raw, archive_read_support_format_empty};
  c->bytes = decompressor_open(path);
  if (!c->bytes) return false;
  c->archive = archive_read_new();
  if (!c->archive) return FAIL("%s", strerror(ENOMEM));
  for (size_t i = 0; i < sizeof supports / sizeof *supports; i++) (void)supports[i](c->archive);
  if (archive_read_open(c->archive, c, NULL, read_block, NULL) != ARCHIVE_OK)
    (void)decompressor_note_error(c->bytes, c->archive);
  return true;
}

void container_close(container *c) {
  (void)archive_read_free(c->archive);
  decompressor_close(c->bytes);
}

int64_t container_read(void *context, void *buffer, size_t capacity, const char **reason) {
  container *c = context;
  if (!c->is_readable) {
    *reason = "the member is encrypted: unpack the archive first";
    return -1;
  }
  const la_ssize_t got = archive_read_data(c->archive, buffer, capacity);
  if (got >= 0) return got;
  *reason = c->bytes->fault;
  return decompressor_note_error(c->bytes, c->archive);
}

static void finish_member(container *c) {
  const void *block = NULL;
  size_t size = 0;
  la_int64_t offset = 0;
  int status = ARCHIVE_OK;
  while (status == ARCHIVE_OK) status = archive_read_data_block(c->archive, &block, &size, &offset);
  if (status != ARCHIVE_EOF) (void)decompressor_note_error(c->bytes, c->archive);
}

static unsigned two_bytes(const unsigned char *at) { return at[0] | (unsigned)at[1] << 8; }

/* The count matters because libarchive passes over a member whose signature is damaged. */
static bool zip_is_whole(const container *c) {
  enum { COUNT_AT = 10, COMMENT_LENGTH_AT = 20, MANY = 0xFFFF };
  for (size_t left = ZIP_END_BYTES; left <= c->tail_length; left++) {
    const unsigned char *end = c->tail + c->tail_length - left;
    if (memcmp(end, "PK\5\6", 4) == 0 && ZIP_END_BYTES + two_bytes(end + COMMENT_LENGTH_AT) <= left)
      return two_bytes(end + COUNT_AT) == MANY || two_bytes(end + COUNT_AT) == (c->members & MANY);
  }
  return false;
}

static void finish_file(container *c) {
  const int format = archive_format(c->archive) & ARCHIVE_FORMAT_BASE_MASK;
  const bool had_end_mark = archive_filter_bytes(c->archive, -1) > archive_read_header_position(c->archive);
  const void *block = NULL;
  while (read_block(NULL, c, &block) > 0) continue;
  if (format == ARCHIVE_FORMAT_TAR && !had_end_mark)
    (void)decompressor_note_damage(c->bytes, "tar: the mark of the archive's end is missing");
  if (format == ARCHIVE_FORMAT_ZIP && !zip_is_whole(c))
    (void)decompressor_note_damage(c->bytes, "zip: the directory is missing, or lists other members");
}

struct archive_entry *container_next(container *c) {
  if (c->is_readable && !container_fault(c)) finish_member(c);
  if (container_fault(c)) return NULL;
  struct archive_entry *entry = NULL;
  const int status = archive_read_next_header(c->archive, &entry);
  if (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
    c->members++;
    c->is_readable = !archive_entry_is_encrypted(entry);
    return entry;
  }
  if (status == ARCHIVE_EOF)
    finish_file(c);
  else
    (void)decompressor_note_error(c->bytes, c->archive);
  return NULL;
}
