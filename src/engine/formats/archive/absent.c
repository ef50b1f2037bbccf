/* For a build without the headers of libarchive and zlib. */
#include "formats/archive/unpack.h"

weft_status unpack(stream *bytes, const char *name, const read_request *request, coo *entries) {
  (void)request, (void)entries;
  return FAIL(WEFT_ERROR_UNAVAILABLE,
              "%s: this is %s, and Weft was built without libarchive: build it with libarchive-dev and "
              "zlib1g-dev installed, or unpack the file (for a .npz, use scipy.sparse.load_npz)",
              name, content_name(content_of(bytes)));
}
