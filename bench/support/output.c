#include "support/output.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
  const char *path; /* as the user gave it */
  char target[PATH_MAX], name[PATH_MAX];
} draft;

static draft drafts[MAX_OUTPUTS];
static int draft_count; /* the whole ones; the next may be in the writing */

static void discard_and_die(int number) {
  for (int i = 0; i < MAX_OUTPUTS; i++) (void)unlink(drafts[i].name);
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

static void discard_if_interrupted(void) {
  static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    if (signal(numbers[i], discard_and_die) == SIG_IGN) (void)signal(numbers[i], SIG_IGN);
}

static bool cannot_write(void) { return FAIL("cannot write: %s", strerror(errno)); }

/* The file that a link leads to is the one to replace. */
static void resolve(const char *path, char target[PATH_MAX]) {
  if (!realpath(path, target)) (void)snprintf(target, PATH_MAX, "%s", path);
}

static bool is_standard_output(const struct stat *file) {
  struct stat own;
  return fstat(STDOUT_FILENO, &own) == 0 && is_same_file(&own, file);
}

bool output_check(const char *path) {
  if (!path || is_standard_stream(path)) return true;
  if (fnmatch("*.@(gz|bz2|xz|zst|zip|tgz)", path, FNM_EXTMATCH) == 0)
    return FAIL("%s: output is not compressed: write to - and pipe that through a compressor", path);
  if (fnmatch("*.@(npz|npy|petsc|rb)", path, FNM_EXTMATCH) == 0)
    return FAIL("%s: Weft reads this format, but writes Matrix Market: end the name in .mtx", path);
  char target[PATH_MAX];
  struct stat old;
  resolve(path, target);
  const bool exists = stat(path, &old) == 0;
  if (exists && S_ISDIR(old.st_mode)) return FAIL("%s: cannot write: %s", path, strerror(EISDIR));
  return access(exists ? path : dirname(target), W_OK) == 0 ||
         FAIL("%s: cannot write: %s", path, strerror(errno));
}

static bool stat_folder(const char *path, struct stat *folder) {
  char copy[PATH_MAX];
  (void)snprintf(copy, sizeof copy, "%s", path);
  return stat(dirname(copy), folder) == 0;
}

static const char *last_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

bool outputs_collide(const char *first, const char *second) {
  if (!first || !second || is_standard_stream(first) || is_standard_stream(second)) return false;
  struct stat a, b;
  if (stat(first, &a) == 0 && stat(second, &b) == 0)
    return is_same_file(&a, &b) && S_ISREG(a.st_mode) && !is_standard_output(&a);
  return strcmp(last_name(first), last_name(second)) == 0 && stat_folder(first, &a) &&
         stat_folder(second, &b) && is_same_file(&a, &b);
}

bool write_matrix(FILE *out, const void *csr) { return succeeded(weft_market_write(out, csr)); }

static bool write_stream(FILE *out, output_writer *write_content, const void *content) {
  return write_content(out, content) && ((fflush(out) == 0 && !ferror(out)) || cannot_write());
}

static bool write_directly(const char *path, output_writer *write_content, const void *content) {
  FILE *out = fopen(path, "we");
  if (!out) return cannot_write();
  const bool ok = write_stream(out, write_content, content);
  return fclose(out) == 0 ? ok : ok && cannot_write();
}

static bool write_draft(const char *path, mode_t mode, output_writer *write_content, const void *content) {
  if (draft_count == MAX_OUTPUTS) return FAIL("a command writes at most %d files", MAX_OUTPUTS);
  draft *d = &drafts[draft_count];
  char folder[PATH_MAX];
  d->path = path;
  resolve(path, d->target);
  memcpy(folder, d->target, sizeof folder);
  (void)snprintf(d->name, sizeof d->name, "%s/.weft-XXXXXX", dirname(folder));
  discard_if_interrupted();
  const int descriptor = mkstemp(d->name);
  if (descriptor < 0) return cannot_write();

  FILE *out = fdopen(descriptor, "w");
  bool ok = out ? write_stream(out, write_content, content) : cannot_write();
  (void)fchmod(descriptor, mode); /* some file systems have no modes */
  ok = ok && (fsync(descriptor) == 0 || cannot_write());
  if (out ? fclose(out) : close(descriptor)) ok = ok && cannot_write();
  if (!ok) (void)unlink(d->name);
  draft_count += ok;
  return ok;
}

static mode_t default_mode(void) {
  const mode_t mask = umask(0);
  (void)umask(mask);
  return DEFFILEMODE & ~mask;
}

bool output_write(const char *path, output_writer *write_content, const void *content) {
  if (!path) return true;
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  bool ok = false;
  progress_clear();
  if (is_standard_stream(path) || (exists && is_standard_output(&old)))
    ok = write_stream(stdout, write_content, content);
  else if (exists && !S_ISREG(old.st_mode))
    ok = write_directly(path, write_content, content);
  else
    ok = write_draft(path, exists ? old.st_mode & ACCESSPERMS : default_mode(), write_content, content);
  return ok || FAIL("%s: %s", is_standard_stream(path) ? "standard output" : path, last_failure());
}

/* A failed command's report still holds its other results, and says what went wrong. */
static bool finish(const draft *d, bool may_replace) {
  char aside[PATH_MAX + sizeof ".failed-XXXXXX"];
  (void)snprintf(aside, sizeof aside, "%s.failed%s", d->target, strrchr(d->name, '-'));
  const bool steps_aside = !may_replace && access(d->target, F_OK) == 0;
  if (rename(d->name, steps_aside ? aside : d->target) != 0) {
    complain("%s: cannot write: %s", d->path, strerror(errno));
    (void)unlink(d->name);
    return false;
  }
  if (steps_aside) complain("%s is left as it was; this run's is %s", d->path, aside);
  return true;
}

bool output_finish(bool ok) {
  for (int i = 0; i < draft_count; i++) ok = finish(&drafts[i], ok) && ok;
  return ok;
}
