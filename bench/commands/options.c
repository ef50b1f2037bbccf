#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "commands/command.h"
#include "support/output.h"

enum { EXIT_USAGE = 2, MOST_COLUMNS = 1 << 20, NAMES_BYTES = 512 };

static const struct argp_option all_options[] = {
    {"device", OPTION_DEVICE, "DEVICE", 0, "auto (the default: a GPU if there is one), cpu, cuda or cuda:N",
     0},
    {"precision", OPTION_PRECISION, "TYPE", 0, "Type of the values (default f64, or cf64 for complex input)",
     0},
    {"format", OPTION_FORMAT, "FORMAT", 0, "What a matrix's text is, if it has no banner", 0},
    {"seed", OPTION_SEED, "N", 0, "Seed of a generated matrix (default 0)", 0},
    {"layout", OPTION_LAYOUT, "LAYOUT", 0, "Force a layout", 0},
    {"gather", OPTION_GATHER, "GATHER", 0, "Force the way a GPU reads x", 0},
    {"op", OPTION_OP, "OP", 0, "Use op(A), or op of the triangle", 0},
    {"columns", OPTION_COLUMNS, "N", 0, "Multiply N vectors at once (default 1)", 0},
    {"order", OPTION_ORDER, "ORDER", 0, "Whether those are row-major (the default) or column-major", 0},
    {"sddmm", OPTION_SDDMM, NULL, 0, "Time X Y^T on the matrix's pattern, for X and Y of --columns columns",
     0},
    {"updatable", OPTION_UPDATABLE, NULL, 0, "Make the matrix updatable, and also time giving it new values",
     0},
    {"transient", OPTION_TRANSIENT, NULL, 0,
     "Make a transient, unchecked matrix for each multiply, and time both", 0},
    {"back-to-back", OPTION_BACK_TO_BACK, NULL, 0, "Run no other kernel between a GPU's multiplies", 0},
    {"x", OPTION_X, "FILE", 0, "The vector to multiply, or several as columns (default: ones)", 0},
    {"b", OPTION_B, "FILE", 0, "The right-hand side, or several as columns (default: ones)", 0},
    {"solve", OPTION_SOLVE, NULL, 0, "Time CG, not the multiply", 0},
    {"method", OPTION_METHOD, "METHOD", 0, "The method (default auto)", 0},
    {"preconditioner", OPTION_PRECONDITIONER, "NAME", 0, "The preconditioner (default auto)", 0},
    {"near-null", OPTION_NEAR_NULL, "FILE", 0,
     "Multigrid's near-null vectors, such as rigid body modes, as columns", 0},
    {"fill", OPTION_FILL, "K", 0, "The level of fill of ilu and ic (default 0)", 0},
    {"rtol", OPTION_RTOL, "R", 0,
     "Solve until |b - A x| <= R |b| (default 1e-8, or 1e-4 in single precision)", 0},
    {"atol", OPTION_ATOL, "A", 0, "Solve until |b - A x| <= A, or until --rtol is met if that is given too",
     0},
    {"max-iterations", OPTION_MAX_ITERATIONS, "N", 0,
     "Give up after N iterations (default: 10 times the rows)", 0},
    {"restart", OPTION_RESTART, "N", 0, "Restart GMRES every N iterations (default 30)", 0},
    {"triangle", OPTION_TRIANGLE, "WHICH", 0, "Solve with one triangle of A, without iterating", 0},
    {"output", OPTION_OUTPUT, "FILE", 0, "Write the result to FILE; - is standard output", 0},
    {"json", OPTION_JSON, "FILE", OPTION_ARG_OPTIONAL, "Write JSON to FILE.json, or to standard output", 0},
    {"csv", OPTION_CSV, "FILE", OPTION_ARG_OPTIONAL, "Write CSV to FILE.csv, or to standard output", 0},
    {"html", OPTION_HTML, "FILE", OPTION_ARG_OPTIONAL, "Write a page to FILE.html, or to standard output", 0},
};

const char *triangle_name(int triangle) {
  static const char *const names[] = {"lower", "upper", "unit-lower", "unit-upper", NULL};
  return names[triangle];
}

/* A command line cannot give a callback. */
static weft_preconditioner nth_preconditioner(int n) { return n + (n >= WEFT_PRECONDITIONER_CALLBACK); }

/* The nth word that an option takes, or NULL past the last and for an option that takes no list. */
static const char *choice(int key, int n) {
  switch (key) {
  case OPTION_PRECISION: return WEFT_F32 + n <= WEFT_CF64 ? weft_type_name(WEFT_F32 + n) : NULL;
  case OPTION_FORMAT: return weft_format_name(n);
  case OPTION_LAYOUT: return weft_layout_name(n);
  case OPTION_GATHER: return weft_gather_name(n);
  case OPTION_OP: return op_name(n);
  case OPTION_ORDER: return order_name(n);
  case OPTION_METHOD: return weft_method_name(n);
  case OPTION_PRECONDITIONER: return weft_preconditioner_name(nth_preconditioner(n));
  case OPTION_TRIANGLE: return triangle_name(n);
  default: return NULL;
  }
}

static const char *list_choices(int key, char names[NAMES_BYTES]) {
  names[0] = '\0';
  for (int n = 0; choice(key, n); n++) {
    const size_t used = strlen(names);
    (void)snprintf(names + used, NAMES_BYTES - used, "%s%s", n ? ", " : "", choice(key, n));
  }
  return names;
}

static int choose(const struct argp_state *state, int key, const char *word) {
  for (int n = 0; choice(key, n); n++)
    if (strcasecmp(word, choice(key, n)) == 0) return n;
  char names[NAMES_BYTES];
  argp_error(state, "\"%s\" is not one of %s", word, list_choices(key, names));
  return 0;
}

static char *add_choices(int key, const char *help, void *unused) {
  (void)unused;
  char names[NAMES_BYTES], *longer = NULL;
  if (!choice(key, 0) || asprintf(&longer, "%s: %s", help, list_choices(key, names)) < 0) return (char *)help;
  return longer;
}

static uint64_t whole_number(const struct argp_state *state, const char *word) {
  char *end = NULL;
  errno = 0;
  const uint64_t number = strtoull(word, &end, 10);
  if (!isdigit((unsigned char)*word) || *end || errno)
    argp_error(state, "\"%s\" is not a whole number", word);
  return number;
}

static int64_t count_within(const struct argp_state *state, const char *word, int least, int64_t most) {
  const uint64_t count = whole_number(state, word);
  if (count < (uint64_t)least || count > (uint64_t)most)
    argp_error(state, "%s is not from %d to %" PRId64, word, least, most);
  return (int64_t)count;
}

/* To the library a zero would mean the default. */
static double positive_number(const struct argp_state *state, const char *word) {
  char *end = NULL;
  const double number = strtod(word, &end);
  if (*end || !isfinite(number) || number <= 0) argp_error(state, "\"%s\" is not a positive number", word);
  return number;
}

/* The word after a bare --json is its file only if it ends in .json, so a matrix is never taken for it. A
 * "-" there is standard output once there is an input. */
static const char *report_path(struct argp_state *state, const char *attached, const char *suffix) {
  if (attached) return attached;
  const char *next = state->next < state->argc ? state->argv[state->next] : "";
  const char *dot = strrchr(next, '.');
  const bool named = dot && next[0] != '-' && strcasecmp(dot, suffix) == 0;
  return named || (is_standard_stream(next) && state->arg_num) ? state->argv[state->next++] : "-";
}

static int standard_outputs(const settings *chosen) {
  return is_standard_stream(chosen->json) + is_standard_stream(chosen->csv) +
         is_standard_stream(chosen->html);
}

bool prints_text(const settings *chosen) { return standard_outputs(chosen) == 0; }

typedef struct {
  const command *const *commands;
  const command *command;
  settings *chosen;
} parsing;

static void check_solve(const struct argp_state *state, const settings *chosen) {
  const weft_preconditioner m = chosen->solver.preconditioner;
  if (chosen->names_triangle && chosen->names_iteration)
    argp_error(state, "--triangle does not iterate, so it takes no method, preconditioner or tolerance");
  if (chosen->call.op && !chosen->names_triangle) argp_error(state, "--op needs --triangle");
  if (chosen->near_null && m != WEFT_PRECONDITIONER_AUTO && m != WEFT_PRECONDITIONER_AMG)
    argp_error(state, "--near-null is for --preconditioner amg or auto");
  if (chosen->solver.fill && m != WEFT_PRECONDITIONER_ILU && m != WEFT_PRECONDITIONER_IC)
    argp_error(state, "--fill needs --preconditioner ilu or ic");
}

static bool takes(const command *c, option_key key) {
  for (size_t n = 0; n < MAX_OPTIONS; n++)
    if (c->options[n] == key) return true;
  return false;
}

static void check_use(const struct argp_state *state, const command *c, const settings *chosen) {
  if (chosen->times_solves && (chosen->call.op || chosen->call.columns > 1))
    argp_error(state, "--solve takes no --op or --columns");
  const weft_matrix_options *m = &chosen->matrix;
  if (chosen->call.sampled && (chosen->times_solves || chosen->call.op || chosen->call.order || m->layout ||
                               m->gather || m->updatable || m->transient))
    argp_error(state,
               "--sddmm takes no --solve, --op, --order, --layout, --gather, --updatable or --transient");
  if (takes(c, OPTION_TRIANGLE)) check_solve(state, chosen);
  if (chosen->x && chosen->input_count > 1) argp_error(state, "give --x or a second matrix, not both");
  if (chosen->input_count < c->least_inputs) argp_error(state, "expected %s", c->arguments);
  if (chosen->input_count > c->most_inputs)
    argp_error(state, "unexpected argument \"%s\"", chosen->inputs[c->most_inputs]);
  if (standard_outputs(chosen) + is_standard_stream(chosen->output) > 1)
    argp_error(state, "only one report can go to standard output");
  if (chosen->times_solves && (chosen->csv || chosen->html))
    argp_error(state, "--solve reports as text or as JSON only");
}

static error_t take_option(int key, char *word, struct argp_state *state) {
  const parsing *p = state->input;
  settings *chosen = p->chosen;
  chosen->names_iteration |= key >= OPTION_METHOD && key <= OPTION_RESTART;
  switch (key) {
  case OPTION_DEVICE: chosen->device = word; break;
  case OPTION_PRECISION: chosen->input.precision = WEFT_F32 + choose(state, key, word); break;
  case OPTION_FORMAT:
    chosen->input.format = choose(state, key, strcasecmp(word, "mtx") ? word : "auto");
    break;
  case OPTION_SEED: chosen->input.seed = whole_number(state, word); break;
  case OPTION_LAYOUT: chosen->matrix.layout = choose(state, key, word); break;
  case OPTION_GATHER: chosen->matrix.gather = choose(state, key, word); break;
  case OPTION_OP: chosen->call.op = choose(state, key, word); break;
  case OPTION_COLUMNS: chosen->call.columns = (int)count_within(state, word, 1, MOST_COLUMNS); break;
  case OPTION_ORDER: chosen->call.order = choose(state, key, word); break;
  case OPTION_SDDMM: chosen->call.sampled = true; break;
  case OPTION_UPDATABLE: chosen->matrix.updatable = true; break;
  case OPTION_TRANSIENT:
    chosen->matrix.transient = chosen->matrix.unchecked = chosen->call.transient = true;
    break;
  case OPTION_BACK_TO_BACK: chosen->call.back_to_back = true; break;
  case OPTION_X: chosen->x = word; break;
  case OPTION_B: chosen->b = word; break;
  case OPTION_SOLVE: chosen->times_solves = true; break;
  case OPTION_METHOD: chosen->solver.method = choose(state, key, word); break;
  case OPTION_PRECONDITIONER:
    chosen->solver.preconditioner = nth_preconditioner(choose(state, key, word));
    break;
  case OPTION_NEAR_NULL: chosen->near_null = word; break;
  case OPTION_FILL: chosen->solver.fill = (int)count_within(state, word, 0, WEFT_MAX_FILL_LEVEL); break;
  case OPTION_TRIANGLE:
    chosen->triangle = choose(state, key, word);
    chosen->names_triangle = true;
    break;
  case OPTION_RESTART: chosen->solver.restart = (int)count_within(state, word, 1, WEFT_MAX_RESTART); break;
  case OPTION_RTOL: chosen->solve.rtol = positive_number(state, word); break;
  case OPTION_ATOL: chosen->solve.atol = positive_number(state, word); break;
  case OPTION_MAX_ITERATIONS: chosen->solve.max_iterations = count_within(state, word, 1, INT64_MAX); break;
  case OPTION_OUTPUT: chosen->output = word; break;
  case OPTION_JSON: chosen->json = report_path(state, word, ".json"); break;
  case OPTION_CSV: chosen->csv = report_path(state, word, ".csv"); break;
  case OPTION_HTML: chosen->html = report_path(state, word, ".html"); break;
  case ARGP_KEY_ARG: chosen->inputs[chosen->input_count++] = word; break;
  case ARGP_KEY_END:
    check_use(state, p->command, chosen);
    if (p->command->argument_kind == MATRIX_AND_OUTPUT)
      chosen->output = chosen->inputs[--chosen->input_count];
    break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

/* Hands the rest of the line, from the command's name on, to a parser of that command's options. */
static error_t parse_options(struct argp_state *state, parsing *p) {
  const command *c = p->command;
  struct argp_option options[MAX_OPTIONS + 1] = {0};
  for (size_t n = 0; n < MAX_OPTIONS; n++)
    for (size_t i = 0; i < sizeof all_options / sizeof *all_options; i++)
      if (all_options[i].key == (int)c->options[n]) options[n] = all_options[i];

  static char name[NAMES_BYTES];
  char help[MESSAGE_BYTES];
  (void)snprintf(name, sizeof name, "weft %s", c->name);
  (void)snprintf(help, sizeof help, "%s.\v%s", c->summary, c->details ? c->details : "");
  const struct argp parser = {options, take_option, c->arguments, help, .help_filter = add_choices};
  const int first = state->next - 1;
  state->argv[first] = name;
  state->next = state->argc;
  return argp_parse(&parser, state->argc - first, state->argv + first, ARGP_IN_ORDER, NULL, p);
}

static error_t take_command(int key, char *word, struct argp_state *state) {
  parsing *p = state->input;
  if (key == ARGP_KEY_NO_ARGS)
    argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
  if (key != ARGP_KEY_ARG) return ARGP_ERR_UNKNOWN;
  if (strcmp(word, "help") == 0) argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
  for (const command *const *c = p->commands; *c; c++)
    if (strcmp(word, (*c)->name) == 0) p->command = *c;
  if (p->command) return parse_options(state, p);
  argp_error(state, "there is no command \"%s\"", word);
  return EINVAL;
}

static void print_version(FILE *out, struct argp_state *state) {
  (void)state;
  fprintf(out, "weft %s\n", weft_version());
}

const command *parse_command_line(int argc, char **argv, const command *const *commands, settings *chosen) {
  char help[MESSAGE_BYTES] = "Multiplies, solves, checks and benchmarks sparse matrices with Weft.\v"
                             "Commands, each with its own --help:\n";
  for (const command *const *c = commands; *c; c++)
    (void)snprintf(help + strlen(help), sizeof help - strlen(help), "  %-10s%s\n", (*c)->name, (*c)->summary);

  argp_err_exit_status = EXIT_USAGE;
  argp_program_version_hook = print_version;
  if (!ALLOCATE(chosen->inputs, argc)) return NULL;
  chosen->call.columns = 1;
  chosen->solver =
      (weft_solver_options){.method = WEFT_METHOD_AUTO, .preconditioner = WEFT_PRECONDITIONER_AUTO};
  parsing p = {.commands = commands, .chosen = chosen};
  const struct argp parser = {.parser = take_command, .args_doc = "COMMAND [ARGUMENT...]", .doc = help};
  const error_t error = argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &p);
  if (error) set_failure("%s", strerror(error));
  return error ? NULL : p.command;
}
