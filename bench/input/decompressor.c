/* The bytes pass through zlib and then through libarchive's filters, each of which leaves alone what it does
 * not know. libarchive has a gzip filter too, but that skips the checksum. */
#include "input/decompressor.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/output.h"

int decompressor_note_damage(decompressor *d, const char *detail) {
  if (!d->fault[0])
    (void)snprintf(d->fault, sizeof d->fault, "the file is damaged or cut short (%s)", detail);
  return -1;
}

int decompressor_note_error(decompressor *d, struct archive *archive) {
  const char *detail = archive_error_string(archive);
  return decompressor_note_damage(d, detail ? detail : "bad data");
}

static int note_errno(decompressor *d) {
  if (!d->fault[0]) (void)snprintf(d->fault, sizeof d->fault, "%s", strerror(errno));
  return -1;
}

/* Leaves out the zeros at the end, with which some writers fill their last block. */
static int64_t content_length(const char *bytes, int64_t count) {
  while (count > 0 && bytes[count - 1] == 0) count--;
  return count;
}

static la_ssize_t read_gzip(struct archive *unused, void *context, const void **block) {
  (void)unused;
  decompressor *d = context;
  const int got = gzread(d->gzip, d->buffer, sizeof d->buffer);
  int fault = Z_OK;
  (void)gzerror(d->gzip, &fault);
  if (got <= 0 && fault == Z_ERRNO) return note_errno(d);
  if (got <= 0 && fault != Z_OK)
    return decompressor_note_damage(d, fault == Z_BUF_ERROR ? "gzip: early end" : "gzip: bad data");
  const int64_t content = content_length(d->buffer, got);
  if (content) d->passed_content = d->passed + content;
  d->passed += got;
  *block = d->buffer;
  return got;
}

/* A file may be several streams in a row, as bgzip and pbzip2 write it. Both libraries take a damaged start
 * of a later stream for the end of the file. */
static int check_end(decompressor *d) {
  static const char left_over[] = "there is more after the compressed data";
  const void *block = NULL;
  int64_t got = 1;
  while (got > 0) got = read_gzip(NULL, d, &block);
  if (got < 0) return -1;
  if (d->passed_content > archive_filter_bytes(d->filters, -1)) return decompressor_note_damage(d, left_over);
  if (gzdirect(d->gzip)) return 0;

  while ((got = read(d->descriptor, d->buffer, sizeof d->buffer)) > 0)
    if (content_length(d->buffer, got)) return decompressor_note_damage(d, left_over);
  if (got < 0) return note_errno(d);
  gzclearerr(d->gzip); /* zlib overlooks a cut that falls just where a read ended, until it is asked again */
  return read_gzip(NULL, d, &block) < 0 ? -1 : 0;
}

/* To libarchive, a stream is an archive of one member, or of none if it is empty. */
static int next_block(decompressor *d, const void **block, size_t *size) {
  struct archive_entry *entry = NULL;
  la_int64_t offset = 0;
  int status = ARCHIVE_OK;
  if (!d->started) {
    d->started = true;
    status = archive_read_open(d->filters, d, NULL, read_gzip, NULL);
    if (status == ARCHIVE_OK) status = archive_read_next_header(d->filters, &entry);
  }
  return status == ARCHIVE_OK ? archive_read_data_block(d->filters, block, size, &offset) : status;
}

int64_t decompressor_read(decompressor *d, const void **block) {
  if (d->fault[0]) return -1;
  if (d->ended) return 0;
  size_t size = 0;
  const int status = next_block(d, block, &size);
  if (status == ARCHIVE_OK) return (int64_t)size;
  d->ended = true;
  return status == ARCHIVE_EOF ? check_end(d) : decompressor_note_error(d, d->filters);
}

bool decompressor_is_in_use(const decompressor *d) {
  return !gzdirect(d->gzip) || archive_filter_code(d->filters, 0) != ARCHIVE_FILTER_NONE;
}

decompressor *decompressor_open(const char *path) {
  static int (*const supports[])(struct archive *) = {
      archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
      archive_read_support_format_raw, archive_read_support_format_empty};
  decompressor *d = NULL;
  if (!ALLOCATE(d, 1)) return NULL;
  d->descriptor = is_standard_stream(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  if (d->descriptor >= 0) d->gzip = gzdopen(d->descriptor, "rb");
  if (d->gzip) d->filters = archive_read_new();
  if (!d->filters) {
    set_failure("%s", strerror(errno));
    decompressor_close(d);
    return NULL;
  }
  for (size_t i = 0; i < sizeof supports / sizeof *supports; i++) (void)supports[i](d->filters);
  return d;
}

void decompressor_close(decompressor *d) {
  if (!d) return;
  (void)archive_read_free(d->filters);
  if (d->gzip)
    (void)gzclose(d->gzip);
  else if (d->descriptor >= 0)
    (void)close(d->descriptor);
  free(d);
}
