/* The files that a command line names, looked at together before any command runs. */
#include <unistd.h>

#include "commands/command.h"
#include "input/generate.h"
#include "support/output.h"

/* Only a regular file has content to lose: a terminal may well be both read and written. */
static bool find_file(const char *path, int standard_descriptor, struct stat *file) {
  return (is_standard_stream(path) ? fstat(standard_descriptor, file) : stat(path, file)) == 0 &&
         S_ISREG(file->st_mode);
}

static bool spares_input(const char *output, const struct stat *written, const char *name) {
  struct stat file;
  if (!name || is_generated(name) || !find_file(name, STDIN_FILENO, &file) || !is_same_file(&file, written))
    return true;
  return FAIL("%s: this is also an input (%s), which writing would destroy: choose another output",
              is_standard_stream(output) ? "standard output" : output,
              is_standard_stream(name) ? "standard input" : name);
}

static bool spares_inputs(const char *output, const settings *chosen) {
  struct stat written;
  if (!output || !find_file(output, STDOUT_FILENO, &written)) return true;
  for (int i = 0; i < chosen->matrices.count; i++)
    if (!spares_input(output, &written, chosen->matrices.names[i])) return false;
  return spares_input(output, &written, chosen->x) && spares_input(output, &written, chosen->b) &&
         spares_input(output, &written, chosen->near_null);
}

static bool list_matrices(argument_kind kind, settings *chosen) {
  bool ok = true;
  for (int i = 0; ok && kind != NO_FILES && i < chosen->input_count; i++)
    ok = kind == MATRICES_OR_FOLDERS
             ? name_list_add_expanded(&chosen->matrices, chosen->inputs[i], chosen->input.format)
             : name_list_add(&chosen->matrices, chosen->inputs[i]);
  return ok;
}

static bool reads_standard_input_once(const settings *chosen) {
  int count =
      is_standard_stream(chosen->x) + is_standard_stream(chosen->b) + is_standard_stream(chosen->near_null);
  for (int i = 0; i < chosen->matrices.count; i++) count += is_standard_stream(chosen->matrices.names[i]);
  return count < 2 || FAIL("two inputs cannot both come from standard input");
}

bool prepare_paths(const command *c, settings *chosen) {
  const char *const outputs[MAX_OUTPUTS] = {chosen->output, chosen->json, chosen->csv, chosen->html};
  if (!list_matrices(c->argument_kind, chosen) || !reads_standard_input_once(chosen) ||
      !spares_inputs("-", chosen))
    return false;
  for (int i = 0; i < MAX_OUTPUTS; i++) {
    if (!spares_inputs(outputs[i], chosen) || !output_check(outputs[i])) return false;
    for (int earlier = 0; earlier < i; earlier++)
      if (outputs_collide(outputs[earlier], outputs[i]))
        return FAIL("%s: this is also another output (%s): give each a file of its own", outputs[i],
                    outputs[earlier]);
  }
  return true;
}
