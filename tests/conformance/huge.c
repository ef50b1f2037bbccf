/* More than 2^31 non-zeros, on a GPU. */
#include "suite.h"

/* Row i has the columns i to i + LENGTH - 1. All numbers are small integers, so every sum is exact in a
 * float. */
enum { LENGTH = 27, ROWS = 80000000, COLS = ROWS + LENGTH, BLOCKS = 4096, THREADS = 256 };

static const char source[] =
    "#define EACH(i, n) for (long i = blockIdx.x * 256L + threadIdx.x; i < n; i += gridDim.x * 256L)\n"
    "__device__ float value(long k) { return (k * 2654435761u >> 13) % 1000; }\n"
    "__device__ float x_at(long j) { return j % 11 - 5; }\n"
    "extern \"C\" __global__ void fill(long rows, long length, long *offsets, int *columns, float *values, "
    "float *x) {\n"
    "  EACH(i, rows + 1) offsets[i] = i * length;\n"
    "  EACH(j, rows + length) x[j] = x_at(j);\n"
    "  EACH(k, rows * length) columns[k] = k / length + k % length, values[k] = value(k);\n"
    "}\n"
    "extern \"C\" __global__ void count_right(long rows, long length, float *y, int *right) {\n"
    "  int own = 0;\n"
    "  EACH(i, rows) {\n"
    "    float sum = 0;\n"
    "    for (long j = 0; j < length; j++) sum += value(i * length + j) * x_at(i + j);\n"
    "    own += y[i] == sum;\n"
    "    y[i] = 0.5f;\n"
    "  }\n"
    "  atomicAdd(right, own);\n"
    "}\n"
    "extern \"C\" __global__ void count_right_columns(long rows, long length, float *y, int *right) {\n"
    "  EACH(j, rows + length) {\n"
    "    float sum = 0;\n"
    "    for (long k = 0; k < length; k++) if (j >= k && j - k < rows) sum += value((j - k) * length + k) * "
    "x_at(j - k);\n"
    "    if (y[j] == sum) atomicAdd(right, 1);\n"
    "  }\n"
    "}\n";

static void run(weft_module *code, const char *name, const buffer *arrays, int count) {
  const int64_t rows = ROWS, length = LENGTH;
  weft_kernel *kernel = NULL;
  if (!CHECK_OK(weft_kernel_find(code, name, &kernel))) return;
  CHECK_OK(WEFT_KERNEL_PUSH(kernel, rows));
  CHECK_OK(WEFT_KERNEL_PUSH(kernel, length));
  for (int i = 0; i < count; i++) CHECK_OK(WEFT_KERNEL_PUSH(kernel, arrays[i].data));
  CHECK_OK(weft_kernel_launch(suite.engine, kernel, &(weft_launch){.grid = {BLOCKS}, .block = {THREADS}}));
  CHECK_OK(weft_engine_synchronize(suite.engine));
  weft_kernel_destroy(kernel);
}

static void check_layout(weft_module *code, const weft_csr *csr, weft_matrix_options options, weft_op op,
                         const buffer *x) {
  const float one = 1, zero = 0;
  int right = 0;
  weft_matrix *a = NULL;
  weft_matrix_facts facts;
  buffer results[] = {buffer_new(DEVICE, NULL, COLS * sizeof(float), 0),
                      buffer_new(DEVICE, &right, sizeof right, 0)};
  check_context("layout %s, op %d", weft_layout_name(options.layout), op);
  if (CHECK_OK(weft_matrix_from_csr(suite.engine, csr, &options, &a)) &&
      CHECK_OK(weft_matrix_get_facts(a, &facts))) {
    if (options.updatable) CHECK_OK(weft_matrix_update(suite.engine, a, csr->values));
    CHECK_OK(weft_spmv(suite.engine, op, &one, a, x->data, &zero, results[0].data));
    run(code, op ? "count_right_columns" : "count_right", results, 2);
    gpu_copy(&right, results[1].data, sizeof right);
    CHECK_THAT(right == (op ? COLS : ROWS) && facts.nnz > INT32_MAX, "only %d rows are right", right);
  }
  weft_matrix_destroy(a);
  buffer_free(&results[0]);
  buffer_free(&results[1]);
}

static void check_huge(weft_op op, int64_t gibibytes) {
  const size_t nnz = (size_t)ROWS * LENGTH;
  weft_engine_facts facts;
  weft_module *code = NULL;
  CHECK_OK(weft_engine_get_facts(suite.engine, &facts));
  if (suite.gpu != REAL_GPU || suite.gentle || facts.device.memory_bytes < gibibytes << 30)
    SKIP("needs a real GPU with more memory");
  const weft_status compiled = weft_module_compile(suite.engine, source, NULL, &code);
  if (compiled == WEFT_ERROR_UNAVAILABLE) SKIP("needs NVRTC");
  if (!CHECK_OK(compiled)) return;

  buffer arrays[] = {buffer_new(DEVICE, NULL, (ROWS + 1) * sizeof(int64_t), 0),
                     buffer_new(DEVICE, NULL, nnz * sizeof(int32_t), 0),
                     buffer_new(DEVICE, NULL, nnz * sizeof(float), 0),
                     buffer_new(DEVICE, NULL, COLS * sizeof(float), 0)};
  const weft_csr csr = {.rows = ROWS,
                        .cols = COLS,
                        .nnz = (int64_t)nnz,
                        .row_offsets = arrays[0].data,
                        .columns = arrays[1].data,
                        .values = arrays[2].data,
                        .offset_type = WEFT_I64,
                        .value_type = WEFT_F32};
  const weft_matrix_options choices[] = {
      {.layout = WEFT_LAYOUT_SEGMENTS}, {.layout = WEFT_LAYOUT_TILES}, {.updatable = 1}};
  run(code, "fill", arrays, COUNT(arrays));
  for (size_t i = 0; i < (op ? 1 : COUNT(choices)); i++) check_layout(code, &csr, choices[i], op, &arrays[3]);
  for (size_t i = 0; i < COUNT(arrays); i++) buffer_free(&arrays[i]);
  weft_module_destroy(code);
}

CASE(more_than_two_billion_entries, CUDA_BACKENDS) { check_huge(WEFT_OP_NONE, 75); }
CASE(more_than_two_billion_entries_transposed, CUDA_BACKENDS) { check_huge(WEFT_OP_TRANSPOSE, 130); }
