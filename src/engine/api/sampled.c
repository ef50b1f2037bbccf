#include "base/sampled.h"

#include <string.h>
#include <weft/sampled.h>

#include "api/arguments.h"
#include "api/operands.h"

static weft_status describe_pattern(const weft_engine *engine, const weft_sampling *sampling,
                                    input_matrix *pattern) {
  const weft_csr *csr = sampling->csr;
  const weft_csc *csc = sampling->csc;
  const weft_coo *coo = sampling->coo;
  if (!!csr + !!csc + !!coo != 1)
    return FAIL(WEFT_ERROR_ARGUMENT, "the pattern must be exactly one of csr, csc and coo");
  TRY(csr ? RESERVED_IS_ZERO(csr) : csc ? RESERVED_IS_ZERO(csc) : RESERVED_IS_ZERO(coo));
  *pattern = csr ? input_csr(csr) : csc ? input_csc(csc) : input_coo(coo);
  pattern->values = NULL;
  pattern->type = WEFT_TYPE_DEFAULT;
  TRY(check_input(pattern));
  return check_input_place(engine, pattern);
}

static weft_status describe_types(const weft_sampling *sampling, sampled_work *work) {
  work->type = sampling->vector_type ? sampling->vector_type : WEFT_F64;
  work->value_type = sampling->value_type ? sampling->value_type : work->type;
  if (!precision_of(summed_as(work->type)))
    return FAIL(WEFT_ERROR_ARGUMENT, "vector_type is %d, not a floating-point weft_type", (int)work->type);
  if (work->value_type == work->type || work->value_type == summed_as(work->type)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "value_type is %d, and %s factors give %s%s values", (int)work->value_type,
              weft_type_name(work->type), weft_type_name(work->type),
              is_half_type(work->type) ? " or f32" : "");
}

/* A kernel counts a row's bytes in 32 bits. */
static weft_status describe_rows(sampled_work *work) {
  const int64_t most = UINT32_MAX / (int64_t)weft_type_size(work->type);
  TRY(check_extent("width", work->width, most));
  for (int axis = 0; axis < AXES && work->width; axis++) {
    const char *name = axis == AXIS_ROW ? "ldx" : "ldy";
    TRY(check_leading(name, &(product){.columns = work->width}, work->pattern.size[axis], &work->ld[axis]));
    TRY(check_extent(name, work->ld[axis], most));
  }
  return WEFT_OK;
}

static weft_status check_numbers(const weft_engine *engine, const char *name, const void *array, bool needed,
                                 weft_type type) {
  TRY(check_array(name, array, needed, type_alignment(type)));
  return check_place(engine, name, array);
}

/* NULL leaves the default. */
static weft_status read_scalar(const char *name, const void *given, weft_type type, blas_scalar *scalar) {
  TRY(check_on_host(name, given));
  if (given) memcpy(scalar, given, weft_type_size(type));
  return WEFT_OK;
}

static weft_status describe_scalars(const weft_sampling *sampling, sampled_work *work) {
  const weft_type type = summed_as(work->type);
  set_part(&work->alpha, type, 0, 1);
  TRY(read_scalar("alpha", sampling->alpha, type, &work->alpha));
  TRY(read_scalar("beta", sampling->beta, type, &work->beta));
  work->reads_values = !scalar_is_zero(type, &work->beta);
  if (scalar_is_zero(type, &work->alpha)) work->width = 0;
  if (!work->width) work->alpha = (blas_scalar){{0}};
  return WEFT_OK;
}

static operand solid(const char *name, const void *array, size_t bytes) {
  return (operand){.name = name, .gapless = true, .low = (uintptr_t)array, .end = (uintptr_t)array + bytes};
}

static weft_status check_operands(const weft_engine *engine, const sampled_work *work) {
  const input_matrix *pattern = &work->pattern;
  TRY(check_numbers(engine, "values", work->values, pattern->nnz > 0, work->value_type));
  const operand values =
      solid("values", work->values, (size_t)pattern->nnz * weft_type_size(work->value_type));
  for (int axis = 0; axis < AXES; axis++) {
    const operand read[] = {
        solid(axis == AXIS_ROW ? "x" : "y", work->factor[axis], factor_bytes(work, axis)),
        solid(pattern->along[axis].name, pattern->along[axis].data, input_bytes(pattern, axis))};
    TRY(check_numbers(engine, read[0].name, work->factor[axis], pattern->nnz && work->width, work->type));
    for (int i = 0; i < 2; i++) TRY(check_no_overlap(&values, &read[i]));
  }
  return WEFT_OK;
}

weft_status weft_sddmm(weft_engine *engine, const weft_sampling *sampling) {
  TRY(REQUIRED(engine));
  TRY(REQUIRED(sampling));
  TRY(RESERVED_IS_ZERO(sampling));
  sampled_work work = {.unchecked = sampling->unchecked,
                       .factor = {sampling->x, sampling->y},
                       .ld = {sampling->ldx, sampling->ldy},
                       .width = sampling->width,
                       .conjugate = sampling->conjugate,
                       .values = sampling->values};
  TRY(describe_pattern(engine, sampling, &work.pattern));
  TRY(describe_types(sampling, &work));
  TRY(describe_rows(&work));
  TRY(describe_scalars(sampling, &work));
  TRY(check_operands(engine, &work));
  return engine->device.table->sample(engine->backend, &work);
}
