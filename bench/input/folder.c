#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/input.h"

static bool matches(const char *pattern, const char *name) {
  return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

#define COMPRESSED "?(.gz|.bz2|.xz|.zst)"

/* Only the names are looked at, so that a folder of other large files costs nothing. */
static bool has_matrix_suffix(const char *name, weft_format format) {
  if (format == WEFT_FORMAT_AUTO) return matches("*.@(mtx|mm|npz|petsc|rb|[rcip][suhzr]a)" COMPRESSED, name);
  return matches("@(out.*|*.@(edges|edgelist|el|txt|tsv|csv|dat))" COMPRESSED, name) &&
         !matches("*readme*", name);
}

/* The name of the folder that holds `path`, which is not terminated. */
static const char *folder_name(const char *path, int *length) {
  const char *end = strrchr(path, '/'), *first = end ? end : path;
  while (first > path && first[-1] != '/') first--;
  *length = end ? (int)(end - first) : 0;
  return first;
}

/* What follows the folder's name in the file's, or "" if the file's does not begin with it. */
static const char *after_folder_name(const char *path) {
  int length = 0;
  const char *folder = folder_name(path, &length);
  return length && strncmp(basename(path), folder, length) == 0 ? basename(path) + length : "";
}

/* Whether this is NAME/NAME_b.mtx, or the like, beside NAME/NAME.mtx or NAME/NAME.rb. */
static bool is_right_hand_side(const char *path) {
  const char *rest = after_folder_name(path);
  if (!matches("_@(b|x|rhs|coord|c|lo|hi|z0)*(_+([0-9])).mtx", rest)) return false;
  char market[PATH_MAX], boeing[PATH_MAX];
  (void)snprintf(market, sizeof market, "%.*s.mtx", (int)(rest - path), path);
  (void)snprintf(boeing, sizeof boeing, "%.*s.rb", (int)(rest - path), path);
  return access(market, F_OK) == 0 || access(boeing, F_OK) == 0;
}

static bool is_wanted(const FTSENT *file, weft_format format) {
  if (file->fts_info == FTS_DNR || file->fts_info == FTS_ERR) return true; /* loading it reports the fault */
  if (file->fts_info == FTS_D || file->fts_info == FTS_DP || file->fts_info == FTS_DC) return false;
  return matches("*.@(zip|tgz|tar" COMPRESSED ")", file->fts_name) ||
         (has_matrix_suffix(file->fts_name, format) && !is_right_hand_side(file->fts_path));
}

bool name_list_add(name_list *list, const char *name) {
  char **longer = reallocarray(list->names, (size_t)list->count + 1, sizeof *longer);
  if (longer) list->names = longer;
  char *copy = longer ? strdup(name) : NULL;
  if (!copy) return FAIL("%s", strerror(ENOMEM));
  list->names[list->count++] = copy;
  return true;
}

static int by_name(const FTSENT **left, const FTSENT **right) {
  return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static bool add_folder(name_list *list, const char *folder, weft_format format) {
  FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
  if (!walk) return FAIL("%s: %s", folder, strerror(errno));
  const int before = list->count;
  bool ok = true;
  for (FTSENT *file = fts_read(walk); ok && file; file = fts_read(walk)) {
    if (file->fts_level > 0 && file->fts_name[0] == '.')
      (void)fts_set(walk, file, FTS_SKIP);
    else if (is_wanted(file, format))
      ok = name_list_add(list, file->fts_path);
  }
  (void)fts_close(walk);
  return ok && (list->count > before || FAIL("%s: the folder has no matrix files", folder));
}

bool name_list_add_expanded(name_list *list, const char *name, weft_format format) {
  struct stat file;
  const bool folder = stat(name, &file) == 0 && S_ISDIR(file.st_mode);
  return folder ? add_folder(list, name, format) : name_list_add(list, name);
}

void name_list_free(name_list *list) {
  for (int i = 0; i < list->count; i++) free(list->names[i]);
  free(list->names);
}

int name_list_width(const name_list *list) {
  enum { WIDEST_NAME = 40 };
  size_t width = strlen("matrix");
  for (int i = 0; i < list->count; i++)
    if (strlen(list->names[i]) > width && strlen(list->names[i]) <= WIDEST_NAME)
      width = strlen(list->names[i]);
  return (int)width + 1;
}
