#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "support/output.h"

static const command *const commands[] = {
    &bench_command,   &check_command,    &multiply_command, &solve_command,   &info_command,
    &convert_command, &generate_command, &dense_command,    &devices_command, NULL,
};

int main(int argc, char **argv) {
  (void)setlocale(LC_CTYPE, "C.UTF-8"); /* names in reports are UTF-8 */
  (void)signal(SIGXFSZ, SIG_IGN);       /* a file past its size limit is then a failed write */

  settings chosen = {0};
  const command *c = parse_command_line(argc, argv, commands, &chosen);
  bool ok = c && prepare_paths(c, &chosen) && c->run(&chosen);
  if (ok && (fflush(stdout) != 0 || ferror(stdout)))
    ok = FAIL("standard output: cannot write: %s", strerror(errno));
  if (!ok) complain("%s", last_failure());
  ok = output_finish(ok);
  name_list_free(&chosen.matrices);
  free(chosen.inputs);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
