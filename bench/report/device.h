/* How reports name a device. */
#ifndef WEFT_BENCH_REPORT_DEVICE_H
#define WEFT_BENCH_REPORT_DEVICE_H

#include <weft/weft.h>

#include "support/json.h"

static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

void json_device(json *j, const char *key, const weft_device_facts *device);

/* One line. If the CPU was not asked for by name, a second says why it was chosen. */
void print_engine(const weft_engine_facts *engine, const char *asked);

#endif
