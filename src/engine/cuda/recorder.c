#include "cuda/recorder.h"

static _Thread_local struct {
  const void *engine;
  bool refused;
} recorder;

void recorder_begin(const void *engine, launch_list *list) {
  recorder.engine = engine;
  recorder.refused = false;
  call_stack_record(list);
}

bool recorder_end(void) {
  recorder.engine = NULL;
  call_stack_record(NULL);
  return recorder.refused;
}

bool recorder_is_on(void) { return recorder.engine != NULL; }

weft_status recorder_refuse(const char *action) {
  if (!recorder.engine) return WEFT_OK;
  recorder.refused = true;
  return FAIL(WEFT_ERROR_UNSUPPORTED, "cannot %s while an iteration is being recorded", action);
}

weft_status recorder_admit(const void *engine) {
  return engine == recorder.engine ? WEFT_OK : recorder_refuse("use another engine");
}
