/* Files, for a build without libarchive. */
#include "input/input.h"
#include "support/output.h"

bool file_read(const char *path, const weft_market_options *options, weft_market *matrix) {
  if (succeeded(weft_market_read(is_standard_stream(path) ? "/dev/stdin" : path, options, matrix)))
    return true;
  if (!strstr(last_failure(), "compressed")) return false;
  return FAIL("%s (this weft was built without libarchive: unpack the file first)", last_failure());
}
