# Only the headers are needed: the two libraries are opened at first use.
find_path(WEFT_ARCHIVE_HEADERS archive.h)
find_path(WEFT_ZLIB_HEADERS zlib.h)
if(NOT DEFINED WEFT_ARCHIVE AND WEFT_ARCHIVE_HEADERS AND WEFT_ZLIB_HEADERS)
  set(WEFT_ARCHIVE ON) # not cached, so a libarchive installed later is picked up
endif()
