/* libarchive has a gzip filter too, but that skips the checksum. A file may be several streams in a row, as
 * bgzip and pbzip2 write it, and only zeros may follow the last. */
#include "formats/archive/decompressor.h"

#include "base/memory.h"

static void check_end(decompressor *d, int64_t used) {
  d->ended = true;
  inlet_finish(&d->in);
  if (d->in.passed_content > used) inlet_note_damage(&d->in, "there is more after the compressed data");
}

static void inflate_some(decompressor *d) {
  z_stream *z = &d->gzip;
  if (z->avail_in == 0) {
    const void *block = NULL;
    const la_ssize_t got = inlet_next(NULL, &d->in, &block);
    z->next_in = (Bytef *)block;
    z->avail_in = got > 0 ? (uInt)got : 0;
  }
  if (d->between_streams && (z->avail_in == 0 || *z->next_in == 0)) {
    check_end(d, d->in.passed - z->avail_in);
    return;
  }
  const int status = zlib.inflate(z, Z_NO_FLUSH);
  d->between_streams = status == Z_STREAM_END;
  if (d->between_streams)
    (void)zlib.inflateReset(z);
  else if (status != Z_OK)
    inlet_note_damage(&d->in,
                      status == Z_BUF_ERROR ? "gzip: the compressed data ends early" : "gzip: bad data");
  d->ended = status != Z_OK && !d->between_streams;
}

static int64_t finish_read(const decompressor *d, int64_t got, const char **reason) {
  if (got > 0) return got;
  *reason = inlet_fault(&d->in);
  return *reason ? -1 : 0;
}

static int64_t read_gzip(void *context, void *buffer, size_t capacity, const char **reason) {
  decompressor *d = context;
  const uInt room = capacity < INT32_MAX ? (uInt)capacity : INT32_MAX;
  d->gzip.next_out = buffer;
  d->gzip.avail_out = room;
  while (d->gzip.avail_out == room && !d->ended) inflate_some(d);
  return finish_read(d, room - d->gzip.avail_out, reason);
}

/* libarchive takes a damaged start of a later stream for the end of the file. */
static int64_t read_filtered(void *context, void *buffer, size_t capacity, const char **reason) {
  decompressor *d = context;
  const la_ssize_t got = d->ended ? 0 : libarchive.read_data(d->filter, buffer, capacity);
  if (got < 0) inlet_note_error(&d->in, d->filter);
  if (got == 0 && !d->ended) check_end(d, libarchive.filter_bytes(d->filter, -1));
  return finish_read(d, got, reason);
}

static weft_status open_gzip(decompressor *d) {
  enum { GZIP_ONLY = 16 };
  d->bytes.read = read_gzip;
  TRY(zlib_open());
  if (zlib.inflateInit2_(&d->gzip, MAX_WBITS + GZIP_ONLY, ZLIB_VERSION, sizeof d->gzip) == Z_OK)
    return WEFT_OK;
  return FAIL(WEFT_ERROR_MEMORY, "out of host memory for zlib");
}

/* To libarchive, a stream is an archive of one member, or of none if it is empty. */
static weft_status open_filter(decompressor *d, content kind) {
  d->bytes.read = read_filtered;
  TRY(libarchive_new_reader(&d->filter));
  (void)(kind == CONTENT_BZIP2 ? libarchive.read_support_filter_bzip2
         : kind == CONTENT_XZ  ? libarchive.read_support_filter_xz
                               : libarchive.read_support_filter_zstd)(d->filter);
  (void)libarchive.read_support_format_raw(d->filter);
  (void)libarchive.read_support_format_empty(d->filter);
  struct archive_entry *entry = NULL;
  int status = libarchive.read_open(d->filter, &d->in, NULL, inlet_next, NULL);
  if (status == ARCHIVE_OK) status = libarchive.read_next_header(d->filter, &entry);
  d->ended = status != ARCHIVE_OK || libarchive.filter_code(d->filter, 0) == ARCHIVE_FILTER_NONE;
  if (status == ARCHIVE_EOF)
    check_end(d, libarchive.filter_bytes(d->filter, -1));
  else if (d->ended)
    inlet_note_error(&d->in, d->filter);
  return WEFT_OK;
}

weft_status decompressor_open(stream *from, content kind, char *damage, decompressor **opened) {
  TRY(ALLOCATE_ZEROED(*opened, 1));
  decompressor *d = *opened;
  d->in.from = from;
  d->in.damage = damage;
  d->bytes.context = d;
  return kind == CONTENT_GZIP ? open_gzip(d) : open_filter(d, kind);
}

void decompressor_close(decompressor *d) {
  if (d && d->filter) (void)libarchive.read_free(d->filter);
  if (d && d->gzip.state) (void)zlib.inflateEnd(&d->gzip);
  free(d);
}
