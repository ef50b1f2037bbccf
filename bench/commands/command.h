/* A command is one file here, with a line below and one in main.c. An option is a key below, a field of the
 * settings, and a row and a case in options.c; one that names a file is also listed in paths.c. */
#ifndef WEFT_BENCH_COMMAND_H
#define WEFT_BENCH_COMMAND_H

#include <limits.h>

#include "input/input.h"
#include "measure/call.h"

typedef enum {
  OPTION_B = 'b',
  OPTION_DEVICE = 'd',
  OPTION_OUTPUT = 'o',
  OPTION_PRECISION = 'p',
  OPTION_X = 'x',
  OPTION_FORMAT = UCHAR_MAX + 1, /* from here on, without a short form */
  OPTION_SEED,
  OPTION_LAYOUT,
  OPTION_GATHER,
  OPTION_OP,
  OPTION_COLUMNS,
  OPTION_ORDER,
  OPTION_SDDMM,
  OPTION_UPDATABLE,
  OPTION_TRANSIENT,
  OPTION_BACK_TO_BACK,
  OPTION_SOLVE,
  OPTION_METHOD, /* from here to OPTION_RESTART, for iterations alone */
  OPTION_PRECONDITIONER,
  OPTION_NEAR_NULL,
  OPTION_FILL,
  OPTION_RTOL,
  OPTION_ATOL,
  OPTION_MAX_ITERATIONS,
  OPTION_RESTART,
  OPTION_TRIANGLE,
  OPTION_JSON,
  OPTION_CSV,
  OPTION_HTML
} option_key;

/* The bits of a triangle, and its word for --triangle, or NULL past the last. */
enum { TRIANGLE_UPPER = 1, TRIANGLE_UNIT = 2 };
const char *triangle_name(int triangle);

/* A path is NULL unless its option was given, and "-" for a standard stream. */
typedef struct {
  const char **inputs;
  int input_count;
  name_list matrices; /* the inputs that are to be loaded, with each folder's files in its place */
  const char *device;
  input_options input;
  weft_matrix_options matrix;
  bench_call call;
  weft_solver_options solver;
  weft_solve_options solve;
  int triangle;
  bool times_solves, names_triangle, names_iteration;
  const char *b, *x, *near_null, *output, *json, *csv, *html;
} settings;

enum { MAX_OPTIONS = 24 };

/* What a command's arguments name. An output there becomes `output` of the settings. */
typedef enum { MATRICES, MATRICES_OR_FOLDERS, MATRIX_AND_OUTPUT, NO_FILES } argument_kind;

typedef struct {
  const char *name, *arguments, *summary;
  const char *details; /* follow the options in --help; may be NULL */
  argument_kind argument_kind;
  int least_inputs, most_inputs;
  option_key options[MAX_OPTIONS];
  bool (*run)(const settings *chosen);
} command;

extern const command bench_command;
extern const command check_command;
extern const command convert_command;
extern const command dense_command;
extern const command devices_command;
extern const command generate_command;
extern const command info_command;
extern const command multiply_command;
extern const command solve_command;

/* What bench runs for --solve. */
bool bench_solves(const settings *chosen);

/* What --help says of a MATRIX argument. */
#define MATRIX_HELP                                                                                          \
  "A MATRIX is a Matrix Market, Rutherford-Boeing, .npz, .npy or PETSc file, perhaps compressed or in an "   \
  "archive; - for standard input; or a generated matrix such as poisson7:100 (see weft generate --help)."

/* Exits after --help, --version or a wrong use. `commands` ends in NULL. The caller frees chosen->inputs. */
const command *parse_command_line(int argc, char **argv, const command *const *commands, settings *chosen);

/* Fills chosen->matrices, which the caller frees even if this fails. Refuses an output that cannot be
 * written, or that is the same file as an input or as another output. */
bool prepare_paths(const command *c, settings *chosen);

/* Whether standard output is free for the text that a person reads. */
bool prints_text(const settings *chosen);

#endif
