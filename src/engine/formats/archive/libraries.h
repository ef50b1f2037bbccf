/* libarchive and zlib, opened at first use so that libweft loads without them. */
#ifndef WEFT_FORMATS_ARCHIVE_LIBRARIES_H
#define WEFT_FORMATS_ARCHIVE_LIBRARIES_H

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include "base/error.h"

#define ARCHIVE_CALLS(X)                                                                                     \
  X(read_new)                                                                                                \
  X(read_open)                                                                                               \
  X(read_free)                                                                                               \
  X(read_next_header)                                                                                        \
  X(read_data)                                                                                               \
  X(read_data_block)                                                                                         \
  X(read_header_position)                                                                                    \
  X(read_support_filter_bzip2)                                                                               \
  X(read_support_filter_xz)                                                                                  \
  X(read_support_filter_zstd)                                                                                \
  X(read_support_format_raw)                                                                                 \
  X(read_support_format_empty)                                                                               \
  X(read_support_format_tar)                                                                                 \
  X(read_support_format_zip_streamable)                                                                      \
  X(format)                                                                                                  \
  X(filter_code)                                                                                             \
  X(filter_bytes)                                                                                            \
  X(error_string)                                                                                            \
  X(entry_pathname)                                                                                          \
  X(entry_filetype)                                                                                          \
  X(entry_is_encrypted)

#define ZLIB_CALLS(X) X(inflateInit2_) X(inflate) X(inflateReset) X(inflateEnd)

#define DECLARE_ARCHIVE_CALL(name) __typeof__(archive_##name) *(name);
#define DECLARE_ZLIB_CALL(name) __typeof__(name) *(name);

extern struct archive_calls { ARCHIVE_CALLS(DECLARE_ARCHIVE_CALL) } libarchive;

extern struct zlib_calls { ZLIB_CALLS(DECLARE_ZLIB_CALL) } zlib;

/* Opens libarchive, and makes a reader that supports nothing yet. */
weft_status libarchive_new_reader(struct archive **reader);
weft_status zlib_open(void);

#endif
