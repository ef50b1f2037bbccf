#include "matrix/original.h"

#include "base/memory.h"
#include "matrix/forms.h"

/* The terms of summed duplicates, which a graph's encodings may keep beyond the matrix. */
typedef struct {
  counted owners;
  csr_matrix terms;
} kept_terms;

static void destroy_terms(counted *owners) {
  csr_free(&((kept_terms *)owners)->terms);
  free(owners);
}

/* Only an updatable matrix has origins, and so terms, and it comes here once. */
static weft_status sum_duplicates(weft_engine *engine, csr_matrix *csr, value_source *source) {
  kept_terms *kept = NULL;
  TRY(ALLOCATE(kept, 1));
  *kept = (kept_terms){.owners = {1, destroy_terms}};
  const weft_status status = engine->device.table->csr.merge(engine->backend, csr, &kept->terms);
  if (status != WEFT_OK || !kept->terms.release) {
    destroy_terms(&kept->owners);
    return status;
  }
  source->starts = kept->terms.offsets;
  source->origins = kept->terms.origins;
  source->owner = &kept->owners;
  return WEFT_OK;
}

static weft_status sort_any(weft_engine *engine, const input_matrix *input, bool with_origins,
                            csr_matrix *sorted, bool *was_sorted) {
  *was_sorted = false;
  if (input_has_blocks(input)) return csr_of_blocks(engine, input, with_origins, sorted);
  return engine->device.table->csr.sort(engine->backend, input, (matrix_variant){.type = input->type},
                                        with_origins, sorted, was_sorted);
}

/* An original that is made again must give the same bits. Unsorted rows get their order back from a pattern,
 * which an updatable matrix lacks, and the CPU sorts them if they have no values. */
static bool may_be_dropped(const weft_matrix_options *options, const input_matrix *input,
                           const encoding_set *set) {
  if (!saves_memory(options)) return false;
  return !set->has_unsorted_rows ||
         (!options->updatable && input->values && options->layout != WEFT_LAYOUT_CSR);
}

weft_status original_encode(weft_engine *engine, weft_matrix *matrix, const input_matrix *input,
                            encoding_set *set) {
  weft_status status = WEFT_OK;
  const bool updatable = matrix->options.updatable;
  csr_matrix csr = {0};
  bool in_order = true;
  const bool as_given = input_is_csr(input) && !matrix->options.sum_duplicates;
  if (as_given)
    csr = csr_of_input(input);
  else
    TRY_OR_DONE(sort_any(engine, input, updatable, &csr, &in_order));
  const int64_t entries = csr.nnz;
  if (matrix->options.sum_duplicates && entries) TRY_OR_DONE(sum_duplicates(engine, &csr, &matrix->source));
  /* The order of CSC is kept even where it is that of CSR too, as its arrays may be asked for. */
  in_order &= csr.nnz == entries && !input->along[AXIS_COLUMN].compressed;
  encoding *made = NULL;
  status = encoding_create(engine, matrix, variant_of(matrix, ORIGINAL), &csr, &made);
  set->base = made;
  if (status != WEFT_OK) goto done;

  weft_matrix_facts *facts = &made->encoded.facts;
  facts->sorted &= as_given;
  set->has_unsorted_rows = as_given && entries && !facts->sorted;
  if (!may_be_dropped(&matrix->options, input, set)) set->by_key[ORIGINAL] = made;
  if (matrix->source.owner)
    set->term_bytes = (int64_t)(indices_bytes(&matrix->source.starts, csr.nnz + 1) +
                                indices_bytes(&matrix->source.origins, entries));
  if (!updatable && input->nnz && !(in_order && made->encoded.decodes_in_order))
    TRY_OR_DONE(pattern_keep(engine, input, !matrix->options.transient, &set->pattern));
done:
  csr_free(&csr);
  return status;
}

weft_status original_input(weft_engine *engine, const weft_matrix *matrix, const encoding_set *set,
                           csr_matrix *decoded, input_matrix *input) {
  *input = set->pattern.input;
  if (input->nnz) return WEFT_OK;
  TRY(set_decode(engine, set, variant_of(matrix, ORIGINAL), ROWS_AS_ENCODED, false, decoded));
  *input = input_of(decoded);
  return WEFT_OK;
}

static weft_status keep_order_of_rows(weft_engine *engine, const weft_matrix *matrix, encoding_set *set) {
  csr_matrix decoded = {0};
  input_matrix input;
  weft_status status = original_input(engine, matrix, set, &decoded, &input);
  if (status == WEFT_OK) status = pattern_keep(engine, &input, true, &set->pattern);
  csr_free(&decoded);
  return status;
}

weft_status original_drop(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key,
                          encoding *successor) {
  if (set->has_unsorted_rows && !set->pattern.input.nnz) TRY(keep_order_of_rows(engine, matrix, set));
  encoding_destroy(matrix, set->base);
  set->base = successor;
  set->base_key = key;
  return WEFT_OK;
}
