/* `convert` and `generate`, which differ only in where the matrix comes from. */
#include "commands/command.h"
#include "input/generate.h"
#include "support/output.h"

static bool run_convert(const settings *chosen) {
  input matrix = {0};
  const bool ok = input_load(chosen->inputs[0], &chosen->input, &matrix) &&
                  output_write(chosen->output ? chosen->output : "-", write_matrix, &matrix.csr);
  input_free(&matrix);
  return ok;
}

static bool run_generate(const settings *chosen) {
  if (!is_generated(chosen->inputs[0]))
    return FAIL("\"%s\" is not KIND:SIZE, such as poisson7:100: weft generate --help lists the kinds",
                chosen->inputs[0]);
  return run_convert(chosen);
}

const command convert_command = {
    .name = "convert",
    .arguments = "MATRIX OUTPUT",
    .summary = "Write a matrix as general coordinate Matrix Market",
    .details = MATRIX_HELP " OUTPUT may be - for standard output. It reads back exactly.",
    .argument_kind = MATRIX_AND_OUTPUT,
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
