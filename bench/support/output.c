#include "support/output.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static char unfinished[PATH_MAX];

static void discard_and_die(int number) {
  (void)unlink(unfinished);
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

static void discard_if_interrupted(void) {
  static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    if (signal(numbers[i], discard_and_die) == SIG_IGN) (void)signal(numbers[i], SIG_IGN);
}

static bool cannot_write(void) { return FAIL("cannot write: %s", strerror(errno)); }

/* The file that a link leads to is the one to replace. */
static void resolve(const char *path, char target[PATH_MAX]) {
  if (!realpath(path, target)) (void)snprintf(target, PATH_MAX, "%s", path);
}

bool output_check(const char *path) {
  if (!path || is_standard_stream(path)) return true;
  if (fnmatch("*.@(gz|bz2|xz|zst|zip|tgz)", path, FNM_EXTMATCH) == 0)
    return FAIL("%s: output is not compressed: write to - and pipe that through a compressor", path);
  char target[PATH_MAX];
  struct stat old;
  resolve(path, target);
  const bool exists = stat(path, &old) == 0;
  if (exists && S_ISDIR(old.st_mode)) return FAIL("%s: cannot write: %s", path, strerror(EISDIR));
  return access(exists ? path : dirname(target), W_OK) == 0 ||
         FAIL("%s: cannot write: %s", path, strerror(errno));
}

static bool write_stream(FILE *out, output_writer *write_content, const void *content) {
  return write_content(out, content) && ((fflush(out) == 0 && !ferror(out)) || cannot_write());
}

static bool write_directly(const char *path, output_writer *write_content, const void *content) {
  FILE *out = fopen(path, "we");
  if (!out) return cannot_write();
  const bool ok = write_stream(out, write_content, content);
  return fclose(out) == 0 ? ok : ok && cannot_write();
}

static bool replace(const char *path, mode_t mode, output_writer *write_content, const void *content) {
  char target[PATH_MAX], folder[PATH_MAX];
  resolve(path, target);
  memcpy(folder, target, sizeof folder);
  (void)snprintf(unfinished, sizeof unfinished, "%s/.weft-XXXXXX", dirname(folder));
  discard_if_interrupted();
  const int descriptor = mkstemp(unfinished);
  if (descriptor < 0) return cannot_write();

  FILE *out = fdopen(descriptor, "w");
  bool ok = out ? write_stream(out, write_content, content) : cannot_write();
  (void)fchmod(descriptor, mode); /* some file systems have no modes */
  ok = ok && (fsync(descriptor) == 0 || cannot_write());
  if (out ? fclose(out) : close(descriptor)) ok = ok && cannot_write();
  ok = ok && (rename(unfinished, target) == 0 || cannot_write());
  if (!ok) (void)unlink(unfinished);
  return ok;
}

static mode_t default_mode(void) {
  const mode_t mask = umask(0);
  (void)umask(mask);
  return DEFFILEMODE & ~mask;
}

static bool is_standard_output(const struct stat *file) {
  struct stat own;
  return fstat(STDOUT_FILENO, &own) == 0 && own.st_dev == file->st_dev && own.st_ino == file->st_ino;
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
    ok = replace(path, exists ? old.st_mode & ACCESSPERMS : default_mode(), write_content, content);
  return ok || FAIL("%s: %s", is_standard_stream(path) ? "standard output" : path, last_failure());
}
