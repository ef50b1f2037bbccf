/* What the machine's processor is. */
#ifndef WEFT_CPU_DEVICE_H
#define WEFT_CPU_DEVICE_H

#include <weft/engine.h>

void cpu_describe(weft_device_facts *facts);

#endif
