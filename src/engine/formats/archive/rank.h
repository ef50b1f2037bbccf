/* Which of an archive's files is the matrix. */
#ifndef WEFT_FORMATS_ARCHIVE_RANK_H
#define WEFT_FORMATS_ARCHIVE_RANK_H

#include "formats/content.h"

/* The highest rank wins, and 0 never does. `kind` is what the member holds once it is decompressed. */
int rank_member(const char *member, content kind, const char *archive, weft_format format);

/* Whether the member is one of the arrays of SciPy's .npz. These all have one rank, and are one matrix. */
bool is_npz_part(const char *member, content kind);

/* Whether the member shows that its zip is an .xlsx or an .ods. */
bool marks_spreadsheet(const char *member);

#endif
