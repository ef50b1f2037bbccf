/* `convert` and `generate`, which differ only in where the matrix comes from. */
#include "commands/command.h"
#include "input/generate.h"
#include "support/output.h"

static bool write_matrix(FILE *out, const void *csr) { return succeeded(weft_market_write(out, csr)); }

static bool rewrite(const char *name, const input_options *options, const char *path) {
  input matrix = {0};
  const bool ok = output_check(path) && input_load(name, options, &matrix) &&
                  output_write(path, write_matrix, &matrix.csr);
  input_free(&matrix);
  return ok;
}

static bool run_convert(const settings *chosen) {
  return rewrite(chosen->inputs[0], &chosen->input, chosen->inputs[1]);
}

static bool run_generate(const settings *chosen) {
  if (!is_generated(chosen->inputs[0]))
    return FAIL("\"%s\" is not KIND:SIZE, such as poisson7:100: weft generate --help lists the kinds",
                chosen->inputs[0]);
  return rewrite(chosen->inputs[0], &chosen->input, chosen->output ? chosen->output : "-");
}

const command convert_command = {
    .name = "convert",
    .arguments = "MATRIX OUTPUT",
    .summary = "Write a matrix as general coordinate Matrix Market",
    .details = MATRIX_HELP " OUTPUT may be - for standard output. It reads back exactly.",
    .least_inputs = 2,
    .most_inputs = 2,
    .options = {OPTION_PRECISION, OPTION_FORMAT},
    .run = run_convert,
};

const command generate_command = {
    .name = "generate",
    .arguments = "KIND:SIZE",
    .summary = "Write a stencil, a block mesh or a power-law graph",
    .details = "Stencils of 5 points on an N x N grid, or of 7 or 27 on N x N x N:\n"
               "  poisson5:N poisson7:N poisson27:N  constant coefficients\n"
               "  heat5:N    heat7:N    heat27:N     random, symmetric positive definite\n"
               "  flow5:N    flow7:N    flow27:N     random, unsymmetric\n"
               "Unstructured:\n"
               "  mesh:N      N x N x N scattered nodes, 3 x 3 blocks, positive definite\n"
               "  powerlaw:N  a directed graph of N nodes with random weights\n"
               "  graph:N     the same graph with every weight 1\n\n"
               "The other commands take these names in place of a file.",
    .least_inputs = 1,
    .most_inputs = 1,
    .options = {OPTION_OUTPUT, OPTION_PRECISION, OPTION_SEED},
    .run = run_generate,
};
