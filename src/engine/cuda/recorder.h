/* Notes down the launches that a thread makes through one engine. Anything else would run once, and not with
 * each replay, so it is refused. */
#ifndef WEFT_CUDA_RECORDER_H
#define WEFT_CUDA_RECORDER_H

#include "driver/call_stack.h"

void recorder_begin(const void *engine, launch_list *list);

/* Says whether anything was refused meanwhile, even if its caller went on. */
bool recorder_end(void);

bool recorder_is_on(void);

/* While this thread records, the first fails with "cannot `action` ...", and the second does for another
 * engine. */
weft_status recorder_refuse(const char *action);
weft_status recorder_admit(const void *engine);

#endif
