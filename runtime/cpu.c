/* Asks the processor and the operating system which instructions may be used. */
#include "runtime/cpu.h"

#define NO_ROW(...)

const char *ingot_cpu_feature_name(ingot_cpu_feature feature) {
    static const char names[][16] = {
#define INGOT_X86(identifier, name, ...) name,
#define INGOT_ARM INGOT_X86
#include "runtime/cpu_features.def"
#undef INGOT_X86
#undef INGOT_ARM
    };
    return names[feature];
}

#if defined(__x86_64__)
#include <cpuid.h>

enum { LEAF1_ECX, LEAF7_EBX, LEAF7_ECX, LEAF7_EDX, LEAF7_1_EAX, EXTENDED_ECX, WORD_COUNT };
enum { XMM = 0, YMM = 0x06, ZMM = 0xe6 }; /* bits of XCR0; every 64-bit system saves XMM */

uint64_t ingot_cpu_features(void) {
    unsigned words[WORD_COUNT] = {0}, last_leaf, last_subleaf = 0, a, b, c, d, saved = 0;
    __cpuid(0, last_leaf, b, c, d);
    __cpuid(1, a, b, words[LEAF1_ECX], d);
    if (last_leaf >= 7)
        __cpuid_count(7, 0, last_subleaf, words[LEAF7_EBX], words[LEAF7_ECX], words[LEAF7_EDX]);
    if (last_subleaf >= 1) __cpuid_count(7, 1, words[LEAF7_1_EAX], b, c, d);
    __cpuid(0x80000001, a, b, words[EXTENDED_ECX], d);
    if (words[LEAF1_ECX] & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));

    uint64_t features = 0;
#define INGOT_X86(identifier, name, word, bit, registers)                                                    \
    features |= (uint64_t)(words[word] >> (bit) & ((saved & (registers)) == (registers)))                    \
                << INGOT_CPU_##identifier;
#define INGOT_ARM NO_ROW
#include "runtime/cpu_features.def"
    return features;
}

#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

uint64_t ingot_cpu_features(void) {
    uint64_t features = 0;
#define INGOT_X86 NO_ROW
#define INGOT_ARM(identifier, name, word, bit)                                                               \
    features |= (getauxval(AT_##word) >> (bit) & 1) << INGOT_CPU_##identifier;
#include "runtime/cpu_features.def"
    return features;
}

#else

/* With no system to ask, the firmware's author has chosen the processor. */
uint64_t ingot_cpu_features(void) {
    return UINT64_MAX;
}

#endif
