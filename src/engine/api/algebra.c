#include <inttypes.h>

#include "algebra/entrywise.h"
#include "algebra/product.h"
#include "api/sparse_operand.h"
#include "api/sparse_result.h"
#include "matrix/diagonal.h"

/* One call. Its operands and its result last until its work is complete. */
typedef struct {
  weft_engine *engine;
  sparse_operand a, b;
  sparse_result c;
} call;

static weft_status begin(call *self, weft_engine *engine, const weft_operand *a, const weft_result *c) {
  *self = (call){.engine = engine, .a = {.name = "a", .given = a}, .b.name = "b"};
  TRY(result_begin(engine, c, &self->c));
  return operand_check(engine, &self->a);
}

static weft_status end(call *self, weft_status status) {
  csr_free(&self->b.csr);
  csr_free(&self->a.csr);
  return result_end(&self->c, status);
}

static weft_type common_type(weft_type a, weft_type b) {
  const bool single = is_single_type(a) && is_single_type(b);
  if (is_complex_type(a) || is_complex_type(b)) return single ? WEFT_CF32 : WEFT_CF64;
  return single ? WEFT_F32 : WEFT_F64;
}

static weft_status fault_type(weft_type wanted, weft_type needed) {
  return FAIL(WEFT_ERROR_ARGUMENT, "c's value_type is %s, which cannot hold %s values",
              weft_type_name(wanted), weft_type_name(needed));
}

/* Loads a, and b if there is one, in the `wanted` type or by default in their common one. */
static weft_status load(call *self, weft_type wanted) {
  const weft_type needed = common_type(self->a.csr.type, (self->b.given ? &self->b : &self->a)->csr.type);
  const weft_type type = wanted ? wanted : needed;
  if (common_type(type, needed) != type) return fault_type(type, needed);
  TRY(operand_load(self->engine, &self->a, type, NULL));
  return self->b.given ? operand_load(self->engine, &self->b, type, &self->a) : WEFT_OK;
}

static weft_status fault_shapes(const call *self, const char *fault) {
  return FAIL(WEFT_ERROR_ARGUMENT, "a is %" PRId64 " x %" PRId64 " and b is %" PRId64 " x %" PRId64 ": %s",
              self->a.csr.rows, self->a.csr.cols, self->b.csr.rows, self->b.csr.cols, fault);
}

static weft_status check_second_factor(call *self, const weft_operand *b) {
  self->b.given = b;
  TRY(operand_check(self->engine, &self->b));
  return self->a.csr.cols == self->b.csr.rows ? WEFT_OK
                                              : fault_shapes(self, "b needs a row for each column of a");
}

static weft_status multiply(call *self) {
  TRY(load(self, self->c.given->value_type));
  return csr_product_into(self->engine, &self->a.csr, &self->b.csr, &self->c.to, &self->c.csr);
}

weft_status weft_spgemm(weft_engine *engine, const weft_operand *a, const weft_operand *b,
                        const weft_result *c) {
  call self;
  TRY(begin(&self, engine, a, c));
  TRY(check_second_factor(&self, b));
  return end(&self, multiply(&self));
}

/* Values that the engine cannot write in place, or that are a factor's, go by way of a temporary. */
static weft_status multiply_again(call *self, arena *scratch, sparse_operand *pattern, void *values) {
  const weft_type type = pattern->csr.type;
  TRY(load(self, type));
  TRY(operand_load(self->engine, pattern, type, NULL));
  csr_matrix c = csr_view_of(&pattern->csr);
  const size_t size = weft_type_size(type), bytes = (size_t)c.nnz * size;
  TRY(check_array("values", values, c.nnz > 0, type_alignment(type)));
  c.values = values;
  if (!engine_reaches(self->engine, values, size) || values == self->a.csr.values ||
      values == self->b.csr.values)
    TRY(arena_take(scratch, bytes, &c.values));
  TRY(csr_product_again(self->engine, &self->a.csr, &self->b.csr, &c));
  return c.values == values ? WEFT_OK : engine_copy(self->engine, values, c.values, bytes);
}

weft_status weft_spgemm_values(weft_engine *engine, const weft_operand *a, const weft_operand *b,
                               const weft_operand *c, void *values) {
  call self = {.engine = engine, .a = {.name = "a", .given = a}, .b.name = "b"};
  sparse_operand pattern = {.name = "c", .given = c};
  arena scratch;
  TRY(operand_check(engine, &self.a));
  TRY(check_second_factor(&self, b));
  TRY(operand_check(engine, &pattern));
  if (pattern.csr.rows != self.a.csr.rows || pattern.csr.cols != self.b.csr.cols)
    return fault_shapes(&self, "c needs the rows of a and the columns of b");
  TRY(check_place(engine, "values", values));
  TRY(arena_open(engine, &scratch));
  const weft_status status = arena_close(&scratch, multiply_again(&self, &scratch, &pattern, values));
  csr_free(&pattern.csr);
  csr_free(&self.b.csr);
  csr_free(&self.a.csr);
  return status;
}

static weft_status read_scalar(const char *name, const void *scalar, weft_type type, number64 *read) {
  TRY(check_array(name, scalar, false, type_alignment(type)));
  TRY(check_on_host(name, scalar));
  *read = (number64){scalar ? part_at(scalar, type, 0) : 1,
                     scalar && is_complex_type(type) ? part_at(scalar, type, 1) : 0};
  return WEFT_OK;
}

static weft_status add(call *self, arena *scratch, const void *alpha, const void *beta) {
  number64 of_a, of_b;
  TRY(load(self, self->c.given->value_type));
  TRY(read_scalar("alpha", alpha, self->a.csr.type, &of_a));
  TRY(read_scalar("beta", beta, self->a.csr.type, &of_b));
  return csr_sum(scratch, of_a, &self->a.csr, of_b, &self->b.csr, &self->c.to, &self->c.csr);
}

weft_status weft_sparse_add(weft_engine *engine, const void *alpha, const weft_operand *a, const void *beta,
                            const weft_operand *b, const weft_result *c) {
  call self;
  arena scratch;
  TRY(begin(&self, engine, a, c));
  self.b.given = b;
  TRY(operand_check(engine, &self.b));
  if (self.a.csr.rows != self.b.csr.rows || self.a.csr.cols != self.b.csr.cols)
    return fault_shapes(&self, "a sum needs one shape");
  TRY(arena_open(engine, &scratch));
  return end(&self, arena_close(&scratch, add(&self, &scratch, alpha, beta)));
}

/* Points `*factors` at a copy, if the engine cannot read them in place. */
static weft_status stage_factors(arena *scratch, const char *name, weft_type type, int64_t count,
                                 const void **factors) {
  const size_t alignment = type_alignment(type), bytes = (size_t)count * weft_type_size(type);
  const void *given = *factors;
  void *copy = NULL;
  TRY(check_array(name, given, false, alignment));
  TRY(check_place(scratch->engine, name, given));
  if (!given || engine_reaches(scratch->engine, given, alignment)) return WEFT_OK;
  TRY(arena_take(scratch, bytes, &copy));
  *factors = copy;
  return engine_copy(scratch->engine, copy, given, bytes);
}

static weft_status scale(call *self, arena *scratch, const void *alpha, entry_change change) {
  const csr_matrix *a = &self->a.csr;
  TRY(load(self, self->c.given->value_type));
  change.type = a->type;
  TRY(read_scalar("alpha", alpha, a->type, &change.alpha));
  TRY(stage_factors(scratch, "left", a->type, a->rows, &change.left));
  TRY(stage_factors(scratch, "right", a->type, a->cols, &change.right));
  return csr_change(self->engine, a, &change, &self->c.to, &self->c.csr);
}

weft_status weft_sparse_scale(weft_engine *engine, const void *alpha, const void *left, const weft_operand *a,
                              const void *right, const weft_result *c) {
  call self;
  arena scratch;
  TRY(begin(&self, engine, a, c));
  TRY(arena_open(engine, &scratch));
  return end(&self, arena_close(&scratch,
                                scale(&self, &scratch, alpha, (entry_change){.left = left, .right = right})));
}

static weft_status map(call *self, weft_map function) {
  const weft_type own = function == WEFT_MAP_SAME ? self->a.csr.type : real_type(self->a.csr.type);
  const weft_type type = self->c.given->value_type ? self->c.given->value_type : own;
  if (is_complex_type(own) && !is_complex_type(type)) return fault_type(type, own);
  TRY(load(self, WEFT_TYPE_DEFAULT));
  return csr_change(self->engine, &self->a.csr,
                    &(entry_change){.alpha.re = 1, .function = function, .type = type}, &self->c.to,
                    &self->c.csr);
}

weft_status weft_sparse_map(weft_engine *engine, weft_map function, const weft_operand *a,
                            const weft_result *c) {
  call self;
  arena scratch;
  TRY(begin(&self, engine, a, c));
  if ((unsigned)function > WEFT_MAP_IMAGINARY)
    return FAIL(WEFT_ERROR_ARGUMENT, "function is %d, not a weft_map", (int)function);
  TRY(arena_open(engine, &scratch));
  return end(&self, arena_close(&scratch, map(&self, function)));
}

static weft_status write_diagonal(arena *scratch, sparse_operand *a, int64_t offset, void *diagonal) {
  const weft_type type = a->csr.type;
  const size_t bytes = (size_t)diagonal_length(&a->csr, offset) * weft_type_size(type);
  void *found = NULL;
  TRY(check_array("diagonal", diagonal, bytes > 0, type_alignment(type)));
  TRY(check_place(scratch->engine, "diagonal", diagonal));
  TRY(operand_load(scratch->engine, a, type, NULL));
  TRY(arena_take(scratch, bytes, &found));
  TRY(csr_offset_diagonal(scratch->engine, &a->csr, offset, found));
  return engine_copy(scratch->engine, diagonal, found, bytes);
}

weft_status weft_sparse_diagonal(weft_engine *engine, const weft_operand *a, int64_t offset, void *diagonal) {
  sparse_operand operand = {.name = "a", .given = a};
  arena scratch;
  TRY(operand_check(engine, &operand));
  TRY(arena_open(engine, &scratch));
  const weft_status status = arena_close(&scratch, write_diagonal(&scratch, &operand, offset, diagonal));
  csr_free(&operand.csr);
  return status;
}
