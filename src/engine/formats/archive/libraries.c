#include "formats/archive/libraries.h"

#include "base/library.h"

struct archive_calls libarchive;
struct zlib_calls zlib;

#define NAME_ARCHIVE_CALL(name) {"archive_" #name, &libarchive.name},
#define NAME_ZLIB_CALL(name) {#name, &zlib.name},

weft_status libarchive_new_reader(struct archive **reader) {
  static const library_symbol symbols[] = {ARCHIVE_CALLS(NAME_ARCHIVE_CALL)};
  static optional_library library = {.title = "libarchive",
                                     .files = {"libarchive.so.13", "libarchive.so"},
                                     .symbols = symbols,
                                     .symbol_count = sizeof symbols / sizeof *symbols};
  TRY(library_open(&library));
  *reader = libarchive.read_new();
  return *reader ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of host memory for libarchive");
}

weft_status zlib_open(void) {
  static const library_symbol symbols[] = {ZLIB_CALLS(NAME_ZLIB_CALL)};
  static optional_library library = {.title = "zlib",
                                     .files = {"libz.so.1"},
                                     .symbols = symbols,
                                     .symbol_count = sizeof symbols / sizeof *symbols};
  return library_open(&library);
}
