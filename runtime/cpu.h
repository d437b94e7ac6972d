/* What the processor can run, as a mask of features. */
#ifndef INGOT_RUNTIME_CPU_H
#define INGOT_RUNTIME_CPU_H

#include <stdint.h>

typedef enum ingot_cpu_feature {
#define INGOT_X86(identifier, ...) INGOT_CPU_##identifier,
#define INGOT_ARM INGOT_X86
#include "runtime/cpu_features.def"
#undef INGOT_X86
#undef INGOT_ARM
    INGOT_CPU_FEATURE_COUNT
} ingot_cpu_feature;

#define INGOT_CPU_BIT(identifier) (UINT64_C(1) << INGOT_CPU_##identifier)

/* As LLVM spells it. */
const char *ingot_cpu_feature_name(ingot_cpu_feature feature);
/* Those that both this processor and its operating system support. Slow under a hypervisor: ask once. */
uint64_t ingot_cpu_features(void);

#endif
