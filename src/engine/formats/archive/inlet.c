#include "formats/archive/inlet.h"

#include <string.h>

la_ssize_t inlet_next(struct archive *unused, void *context, const void **block) {
  (void)unused;
  inlet *f = context;
  unsigned char *next = f->last == f->blocks ? f->blocks + INLET_BYTES : f->blocks;
  const size_t length = stream_take(f->from, next, INLET_BYTES);
  if (length == 0) return f->from->failure ? -1 : 0;
  if (length < INLET_BYTES && f->last > next) next = memcpy(f->last + INLET_BYTES, next, length);

  size_t content = length; /* some writers fill their last block with zeros */
  while (content > 0 && next[content - 1] == 0) content--;
  if (content) f->passed_content = f->passed + (int64_t)content;
  f->passed += (int64_t)length;
  *block = f->last = next;
  f->last_length = length;
  return (la_ssize_t)length;
}

void inlet_finish(inlet *f) {
  const void *block = NULL;
  while (inlet_next(NULL, f, &block) > 0) continue;
}

unsigned char *inlet_tail(inlet *f, size_t *length) {
  const size_t before = f->last > f->blocks ? INLET_BYTES : 0;
  *length = before + f->last_length;
  return f->last - before;
}

const char *inlet_fault(const inlet *f) {
  return f->from->failure ? f->from->failure : f->damage[0] ? f->damage : NULL;
}

void inlet_note_damage(inlet *f, const char *detail) {
  if (!inlet_fault(f))
    (void)snprintf(f->damage, DAMAGE_BYTES, "the file is damaged or cut short (%s)", detail);
}

void inlet_note_error(inlet *f, struct archive *reader) {
  const char *detail = libarchive.error_string(reader);
  inlet_note_damage(f, detail ? detail : "bad data");
}
