#include "formats/archive/unpack.h"

#include "formats/archive/container.h"
#include "formats/archive/decompressor.h"
#include "formats/archive/rank.h"
#include "formats/npz.h"

/* The most compressions of one file, and archives within each other. */
enum { MOST_LAYERS = 3, NAME_BYTES = 1024 };

typedef struct {
  const read_request *request;
  int depth;
  char damage[DAMAGE_BYTES];
} job;

/* A file or a member, with any compression undone. */
typedef struct {
  stream *bytes;
  content kind;
  int layer_count;
  decompressor *layers[MOST_LAYERS];
} opened_file;

/* A stream cannot be rewound, so each member that is the best so far is read, and dropped if a better one
 * follows. */
typedef struct {
  int best;
  char member[NAME_BYTES], rival[NAME_BYTES]; /* the first and the second of that rank */
  weft_status status;                         /* of reading the first */
  bool is_npz;
  npz parts;
} search;

static weft_status explain_open(content kind, const char *name, weft_status status) {
  if (status != WEFT_ERROR_UNAVAILABLE) return named(name, status);
  return FAIL(status, "%s: this is %s, and %s", name, content_name(kind), weft_last_error());
}

/* Close it even if this fails. */
static weft_status open_file(job *j, stream *packed, const char *name, opened_file *f) {
  *f = (opened_file){.bytes = packed, .kind = content_of(packed)};
  while (is_compressed(f->kind) && f->layer_count < MOST_LAYERS) {
    decompressor **layer = &f->layers[f->layer_count++];
    TRY(explain_open(f->kind, name, decompressor_open(f->bytes, f->kind, j->damage, layer)));
    f->bytes = &(*layer)->bytes;
    f->kind = content_of(f->bytes);
  }
  return WEFT_OK;
}

static void close_file(opened_file *f) {
  for (int i = 0; i < f->layer_count; i++) decompressor_close(f->layers[i]);
}

/* Bad content may be the first sign of damage, which a later checksum would name. */
static weft_status verify(opened_file *f, const char *name, weft_status status) {
  if (f->layer_count && (status == WEFT_OK || status == WEFT_ERROR_FORMAT))
    TRY(named(name, stream_finish(f->bytes)));
  return status;
}

static weft_status read_archive(job *j, stream *bytes, const char *name, coo *entries);

// NOLINTBEGIN(misc-no-recursion): MOST_LAYERS bounds it
static weft_status read_file(job *j, opened_file *f, const char *name, coo *entries) {
  if (is_compressed(f->kind) || (f->kind == CONTENT_ARCHIVE && j->depth == MOST_LAYERS))
    return FAIL(WEFT_ERROR_FORMAT, "%s: this is packed more than %d times over: unpack it first", name,
                MOST_LAYERS);
  return verify(f, name,
                f->kind == CONTENT_ARCHIVE ? read_archive(j, f->bytes, name, entries)
                                           : plain_read(f->bytes, f->kind, name, j->request, entries));
}

static void consider(job *j, opened_file *f, const char *member, const char *name, int rank, search *s,
                     coo *entries) {
  const bool is_part = is_npz_part(member, f->kind);
  if (rank == s->best && !is_part && !s->rival[0]) (void)snprintf(s->rival, sizeof s->rival, "%s", member);
  if (rank > s->best) {
    coo_free(entries);
    npz_free(&s->parts);
    *s = (search){.best = rank, .is_npz = is_part};
    (void)snprintf(s->member, sizeof s->member, "%s", member);
    s->status =
        is_part ? named(name, content_check(f->kind, j->request->format)) : read_file(j, f, name, entries);
  }
  if (is_part && s->is_npz && s->status == WEFT_OK)
    s->status = named(name, npz_read_part(&s->parts, npz_part_named(member), f->bytes, j->request));
}

static weft_status search_members(job *j, container *c, const char *archive, search *s, coo *entries) {
  for (const char *member = container_next(c); member; member = container_next(c)) {
    if (marks_spreadsheet(member))
      return FAIL(WEFT_ERROR_FORMAT, "%s: this is a spreadsheet: save the sheet as CSV", archive);
    char name[NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s (%s)", archive, member);
    stream packed = {.read = container_read, .context = c};
    opened_file f;
    const weft_status opened = open_file(j, &packed, name, &f);
    if (opened == WEFT_OK)
      consider(j, &f, member, name, rank_member(member, f.kind, archive, j->request->format), s, entries);
    close_file(&f);
    TRY(opened);
    if (s->status == WEFT_ERROR_MEMORY && s->is_npz) return s->status;
  }
  if (inlet_fault(&c->in) && s->status != WEFT_ERROR_IO)
    return FAIL(WEFT_ERROR_IO, "%s: %s", archive, inlet_fault(&c->in));
  if (!s->best) return FAIL(WEFT_ERROR_FORMAT, "%s: the archive has no files", archive);
  if (s->rival[0] && !inlet_fault(&c->in))
    return FAIL(WEFT_ERROR_FORMAT, "%s: either %s or %s could be the matrix: unpack the archive and name one",
                archive, s->member, s->rival);
  TRY(s->status);
  return s->is_npz ? named(archive, npz_become_entries(&s->parts, j->request, entries)) : WEFT_OK;
}

static weft_status read_archive(job *j, stream *bytes, const char *name, coo *entries) {
  container *c = NULL;
  search s = {0};
  j->depth++;
  weft_status status = explain_open(CONTENT_ARCHIVE, name, container_open(bytes, j->damage, &c));
  if (status == WEFT_OK) status = search_members(j, c, name, &s, entries);
  j->depth--;
  npz_free(&s.parts);
  container_close(c);
  return status;
}
// NOLINTEND(misc-no-recursion)

weft_status unpack(stream *bytes, const char *name, const read_request *request, coo *entries) {
  job j = {.request = request};
  opened_file f;
  weft_status status = open_file(&j, bytes, name, &f);
  if (status == WEFT_OK) status = read_file(&j, &f, name, entries);
  close_file(&f);
  return status == WEFT_ERROR_IO && j.damage[0] ? WEFT_ERROR_FORMAT : status; /* the disk is not at fault */
}
