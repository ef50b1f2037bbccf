#include "formats/npz.h"

#include <inttypes.h>

#include "base/memory.h"

static const struct {
  const char *member, *what;
  weft_type type;
} parts[NPZ_PARTS] = {[NPZ_FORMAT] = {"format.npy", "format", WEFT_I32},
                      [NPZ_SHAPE] = {"shape.npy", "sizes", WEFT_I64},
                      [NPZ_DATA] = {"data.npy", "values", WEFT_F64},
                      [NPZ_INDICES] = {"indices.npy", "indices", WEFT_I32},
                      [NPZ_INDPTR] = {"indptr.npy", "index pointers", WEFT_I64},
                      [NPZ_ROW] = {"row.npy", "row indices", WEFT_I32},
                      [NPZ_COL] = {"col.npy", "column indices", WEFT_I32},
                      [NPZ_COORDS] = {"coords.npy", "coordinates", WEFT_I32},
                      [NPZ_OFFSETS] = {"offsets.npy", "offsets", WEFT_I32}};

npz_part npz_part_named(const char *member) {
  npz_part part = 0;
  while (part < NPZ_PARTS && strcmp(member, parts[part].member) != 0) part++;
  return part;
}

weft_status npz_read_part(npz *z, npz_part part, stream *s, const read_request *request) {
  npy_array *array = &z->parts[part];
  if (array->elements.data) return FAIL(WEFT_ERROR_FORMAT, "the archive has this member twice");
  array->elements = (numbers){.what = parts[part].what, .type = parts[part].type};
  return npy_read(s, part == NPZ_FORMAT, request, array);
}

void npz_free(npz *z) {
  for (npz_part part = 0; part < NPZ_PARTS; part++) free(z->parts[part].elements.data);
  *z = (npz){0};
}

static numbers *array_of(npz *z, npz_part part) { return &z->parts[part].elements; }

static weft_status need(npz *z, npz_part part, int axes) {
  if (!array_of(z, part)->data)
    return FAIL(WEFT_ERROR_FORMAT, "there is no member %s: save a sparse matrix with scipy.sparse.save_npz",
                parts[part].member);
  if (z->parts[part].axes == axes) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "%s has %d axes, not %d", parts[part].member, z->parts[part].axes, axes);
}

/* `blocks` are stored, in `lines` rows or columns of `length` places. */
static weft_status check_compressed(npz *z, int64_t lines, int64_t length, int64_t *blocks) {
  TRY(need(z, NPZ_INDPTR, 1));
  TRY(need(z, NPZ_INDICES, 1));
  TRY(numbers_check_offsets(array_of(z, NPZ_INDPTR), lines, z->parts[NPZ_DATA].shape[0]));
  *blocks = ((const int64_t *)array_of(z, NPZ_INDPTR)->data)[lines];
  return numbers_check_indices(array_of(z, NPZ_INDICES), *blocks, length);
}

static weft_status place_rows(npz *z, coo *e) {
  TRY(check_compressed(z, e->rows, e->cols, &e->count));
  e->offsets = numbers_release(array_of(z, NPZ_INDPTR));
  e->column = numbers_release(array_of(z, NPZ_INDICES));
  return WEFT_OK;
}

static weft_status place_columns(npz *z, coo *e) {
  TRY(check_compressed(z, e->cols, e->rows, &e->count));
  e->row = numbers_release(array_of(z, NPZ_INDICES));
  return expand_offsets(array_of(z, NPZ_INDPTR)->data, e->cols, &e->column);
}

static weft_status take_indices(npz *z, npz_part part, int64_t count, int64_t size, int32_t **indices) {
  if (array_of(z, part)->count > count)
    return FAIL(WEFT_ERROR_FORMAT, "there are more %s than values", parts[part].what);
  TRY(numbers_check_indices(array_of(z, part), count, size));
  *indices = numbers_release(array_of(z, part));
  return WEFT_OK;
}

static weft_status place_list(npz *z, coo *e) {
  TRY(need(z, NPZ_ROW, 1));
  TRY(need(z, NPZ_COL, 1));
  TRY(take_indices(z, NPZ_ROW, e->count, e->rows, &e->row));
  return take_indices(z, NPZ_COL, e->count, e->cols, &e->column);
}

static weft_status place_vector_list(npz *z, coo *e) {
  TRY(need(z, NPZ_COORDS, 2));
  TRY(take_indices(z, NPZ_COORDS, e->count, e->rows, &e->row));
  return ALLOCATE_ZEROED(e->column, e->count);
}

/* The data is (blocks, height, width), in either order. */
static weft_status place_blocks(npz *z, coo *e) {
  const npy_array *data = &z->parts[NPZ_DATA];
  const int64_t stored = data->shape[0], height = data->shape[1], width = data->shape[2];
  if (!height || !width || e->rows % height || e->cols % width)
    return FAIL(WEFT_ERROR_FORMAT, "blocks of %" PRId64 " x %" PRId64 " do not tile the shape", height,
                width);
  int64_t blocks = 0;
  TRY(check_compressed(z, e->rows / height, e->cols / width, &blocks));
  if (blocks != stored) return FAIL(WEFT_ERROR_FORMAT, "there are more blocks than the index pointers count");
  TRY(ALLOCATE(e->row, e->count));
  TRY(ALLOCATE(e->column, e->count));
  const int64_t *offsets = array_of(z, NPZ_INDPTR)->data;
  const int32_t *indices = array_of(z, NPZ_INDICES)->data;
  for (int64_t line = 0; line < e->rows / height; line++)
    for (int64_t block = offsets[line]; block < offsets[line + 1]; block++)
      for (int64_t i = 0; i < height; i++)
        for (int64_t j = 0; j < width; j++) {
          const int64_t k =
              data->by_columns ? (j * height + i) * blocks + block : (block * height + i) * width + j;
          e->row[k] = (int32_t)(line * height + i);
          e->column[k] = (int32_t)(indices[block] * width + j);
        }
  return WEFT_OK;
}

/* The data is (diagonals, columns), in either order. As in SciPy's tocsr(), zeros are padding. */
static weft_status place_diagonals(npz *z, coo *e) {
  const npy_array *data = &z->parts[NPZ_DATA];
  const int64_t diagonals = data->shape[0], length = data->shape[1], stored = e->count;
  TRY(need(z, NPZ_OFFSETS, 1));
  if (array_of(z, NPZ_OFFSETS)->count != diagonals)
    return FAIL(WEFT_ERROR_FORMAT, "there is not one offset for each of the %" PRId64 " diagonals",
                diagonals);
  TRY(ALLOCATE(e->row, stored));
  TRY(ALLOCATE(e->column, stored));
  const int32_t *offsets = array_of(z, NPZ_OFFSETS)->data;
  double *values = data->elements.data;
  e->count = 0;
  for (int64_t k = 0; k < stored; k++) {
    const int64_t column = data->by_columns ? k / diagonals : k % length;
    const int64_t row = column - offsets[data->by_columns ? k % diagonals : k / length];
    const double *value = values + k * data->parts;
    if (row < 0 || row >= e->rows || column >= e->cols || (value[0] == 0 && value[data->parts - 1] == 0))
      continue;
    memmove(values + e->count * data->parts, value, data->parts * sizeof *value);
    e->row[e->count] = (int32_t)row;
    e->column[e->count++] = (int32_t)column;
  }
  return WEFT_OK;
}

typedef weft_status placer(npz *z, coo *e);

/* A vector is one column, so its one compressed row is read as a compressed column. */
static const struct {
  const char *name;
  int data_axes;
  placer *matrix, *vector;
} formats[] = {{"csr", 1, place_rows, place_columns},
               {"csc", 1, place_columns, NULL},
               {"coo", 1, place_list, place_vector_list},
               {"bsr", 3, place_blocks, NULL},
               {"dia", 2, place_diagonals, NULL}};

static bool spells(const numbers *characters, const char *name) {
  for (int64_t i = 0; i < characters->count; i++)
    if (!name[i] || ((const int32_t *)characters->data)[i] != name[i]) return false;
  return !name[characters->count];
}

static bool has_only_data(npz *z) {
  for (npz_part part = 0; part < NPZ_PARTS; part++)
    if ((array_of(z, part)->data != NULL) != (part == NPZ_DATA)) return false;
  return true;
}

weft_status npz_become_entries(npz *z, const read_request *request, coo *entries) {
  npy_array *data = &z->parts[NPZ_DATA];
  if (has_only_data(z)) return npy_become_entries(data, request, entries); /* savez(file, data=x) */
  TRY(need(z, NPZ_FORMAT, 0));
  TRY(need(z, NPZ_SHAPE, 1));
  const int64_t axes = array_of(z, NPZ_SHAPE)->count, *shape = array_of(z, NPZ_SHAPE)->data;
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (!spells(array_of(z, NPZ_FORMAT), formats[i].name)) continue;
    placer *place = axes == 2 ? formats[i].matrix : axes == 1 ? formats[i].vector : NULL;
    if (!place) return FAIL(WEFT_ERROR_FORMAT, "the shape has %" PRId64 " axes, but a matrix has 2", axes);
    TRY(need(z, NPZ_DATA, formats[i].data_axes));
    *entries =
        (coo){.type = type_to_read(request, data->parts == 2), .count = data->elements.count / data->parts};
    TRY(coo_set_shape(entries, shape[0], axes == 2 ? shape[1] : 1, entries->count, request->memory_limit));
    TRY(place(z, entries));
    return numbers_become_values(&data->elements, data->parts, entries);
  }
  return FAIL(WEFT_ERROR_FORMAT, "the format is not csr, csc, coo, bsr or dia");
}
