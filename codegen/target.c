/* The table of architectures and processors, and how --target and --cpu choose from it. */
#include "codegen/target.h"
#include "runtime/cpu.h"
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BIT INGOT_CPU_BIT
/* The levels of the x86-64 psABI. */
#define V2 (BIT(SSE3) | BIT(SSSE3) | BIT(SSE4_1) | BIT(SSE4_2) | BIT(POPCNT) | BIT(CX16))
#define V3 (V2 | BIT(AVX) | BIT(AVX2) | BIT(FMA) | BIT(F16C) | BIT(BMI) | BIT(BMI2) | BIT(LZCNT) | BIT(MOVBE))
#define V4 (V3 | BIT(AVX512F) | BIT(AVX512DQ) | BIT(AVX512CD) | BIT(AVX512BW) | BIT(AVX512VL))
#define ICE_LAKE                                                                                             \
    (V4 | BIT(AVX512VNNI) | BIT(AVX512VBMI) | BIT(AVX512VBMI2) | BIT(AVX512IFMA) | BIT(AVX512BITALG) |       \
     BIT(AVX512VPOPCNTDQ) | BIT(GFNI))
#define ARM_8_2 (BIT(NEON) | BIT(LSE) | BIT(RDM) | BIT(FULLFP16) | BIT(DOTPROD))

/* A processor's traits. ir/target.h says what follows from them. */
enum { SLOW_STREAMING = 1, RUNS_AHEAD = 2, SPARE_ADDERS = 4 };

/* Each list starts with its baseline and ends with {}. */
static const ingot_cpu x86_cpus[] = {
    {"x86-64", "generic", 0, 32, 256},
    {"x86-64-v2", "generic", V2, 32, 256},
    {"x86-64-v3", "x86-64-v3", V3, 32, 512},
    {"x86-64-v4", "x86-64-v4", V4, 32, 1024},
    {"haswell", "haswell", V3, 32, 256},
    {"skylake", "skylake", V3, 32, 256},
    {"alderlake", "alderlake", V3 | BIT(AVXVNNI) | BIT(GFNI), 48, 1280},
    {"skylake-avx512", "skylake-avx512", V4, 32, 1024, SLOW_STREAMING},
    {"cascadelake", "cascadelake", V4 | BIT(AVX512VNNI), 32, 1024, SLOW_STREAMING},
    {"icelake-server", "icelake-server", ICE_LAKE, 48, 1280},
    {"sapphirerapids", "sapphirerapids", ICE_LAKE | BIT(AVXVNNI) | BIT(AVX512BF16), 48, 2048},
    {"znver2", "znver2", V3, 32, 512},
    {"znver3", "znver3", V3, 32, 512},
    {"znver4", "znver4", ICE_LAKE | BIT(AVX512BF16), 32, 1024, RUNS_AHEAD},
    {"znver5", "znver5", ICE_LAKE | BIT(AVXVNNI) | BIT(AVX512BF16), 48, 1024, RUNS_AHEAD | SPARE_ADDERS},
    {}};
static const ingot_cpu arm_cpus[] = {
    {"armv8-a", "generic", BIT(NEON), 32, 512},
    {"cortex-a53", "cortex-a53", BIT(NEON), 32, 256},
    {"cortex-a72", "cortex-a72", BIT(NEON), 32, 512},
    {"cortex-a76", "cortex-a76", ARM_8_2, 64, 512},
    {"neoverse-n1", "neoverse-n1", ARM_8_2, 64, 1024},
    {"neoverse-v1", "neoverse-v1", ARM_8_2 | BIT(I8MM) | BIT(BF16), 64, 1024},
    {"neoverse-v2", "neoverse-v2", ARM_8_2 | BIT(I8MM) | BIT(BF16), 64, 1024},
    {}};

static void initialize_x86() {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
}

static void initialize_arm() {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

typedef struct cpu_family {
    ingot_architecture architecture;
    const ingot_cpu *cpus;
} cpu_family;

/* x86-64 linkers put .lrodata beyond everything that code reaches by 32-bit offsets. */
static const cpu_family families[] = {
    {{"x86_64", "amd64", "x86-64", ".lrodata.ingot", initialize_x86}, x86_cpus},
    {{"aarch64", "arm64", "generic", ".rodata.ingot", initialize_arm}, arm_cpus}};

#ifdef __aarch64__
static const cpu_family *const host = &families[1];
#else
static const cpu_family *const host = &families[0];
#endif

static bool has(const ingot_cpu *cpu, uint64_t features) {
    return (cpu->features & features) == features;
}

static ingot_target target_of(const ingot_cpu *cpu) {
    bool neon = has(cpu, BIT(NEON)), avx2 = has(cpu, BIT(AVX2)), avx512 = has(cpu, V4);
    bool runs_ahead = avx512 && (cpu->traits & RUNS_AHEAD);
    return (ingot_target){.vector_bytes = avx512 ? 64
                                          : avx2 ? 32
                                                 : 16,
                          .vector_registers = avx512 || neon ? 32 : 16,
                          .masked_bytes = avx512 ? 1
                                          : avx2 ? 4
                                                 : 0,
                          .has_mask_registers = avx512,
                          .has_fma = neon || has(cpu, BIT(FMA)),
                          .has_half = neon || has(cpu, BIT(F16C)),
                          .has_compress = avx512,
                          .has_byte_dot = has(cpu, avx512 ? BIT(AVX512VNNI) : BIT(AVXVNNI)),
                          .has_half_dot = !neon,
                          .has_streaming_stores = !neon && !(cpu->traits & SLOW_STREAMING),
                          .runs_ahead = runs_ahead,
                          .has_spare_adders = avx512 && (cpu->traits & SPARE_ADDERS),
                          .lines_ahead = avx512 ? 192 : 64,
                          .l1_bytes = cpu->l1_kb * 1024,
                          .l2_bytes = cpu->l2_kb * 1024,
                          .cached_bytes = (runs_ahead ? 32 : 16) << 20};
}

static int cache_kb(int which, int otherwise) {
    long bytes = sysconf(which);
    return bytes >= 1024 ? (int)(bytes / 1024) : otherwise;
}

static ingot_cpu native_cpu(ingot_session *session) {
    char *tune = LLVMGetHostCPUName();
    /* Schedules state their vectors' width, which SVE leaves open; 16-bit floats travel as integers. SSE4a
     * has no AVX encoding, and one of its instructions among those stalls a Zen 3 for hundreds of cycles. */
    uint64_t unused = BIT(SVE) | BIT(SVE2) | BIT(AVX512FP16) | BIT(SSE4A);
    ingot_cpu cpu = {"native", ingot_format(session, "%s", tune), ingot_cpu_features() & ~unused,
                     cache_kb(_SC_LEVEL1_DCACHE_SIZE, host->cpus->l1_kb),
                     cache_kb(_SC_LEVEL2_CACHE_SIZE, host->cpus->l2_kb)};
    cpu.name = cpu.tune;
    for (const ingot_cpu *known = host->cpus; known->name; known++)
        if (strcmp(known->tune, tune) == 0) cpu.traits = known->traits;
    LLVMDisposeMessage(tune);
    return cpu;
}

static ingot_cpu find_cpu(ingot_session *session, const cpu_family *family, const char *name) {
    if (family == host && strcmp(name, "native") == 0) return native_cpu(session);
    const char *known = family == host ? "native, " : "";
    for (const ingot_cpu *cpu = family->cpus; cpu->name; cpu++) {
        if (strcmp(name, cpu->name) == 0) return *cpu;
        known = ingot_format(session, "%s%s%s", known, cpu->name, cpu[1].name ? ", " : "");
    }
    ingot_session_fail(session, "unknown CPU '%s' for %s; choose from %s", name, family->architecture.name,
                       known);
}

static int compare_width(const void *first, const void *second) {
    const ingot_cpu *x = first, *y = second;
    int order = __builtin_popcountll(x->features) - __builtin_popcountll(y->features);
    return order ? order : strcmp(x->name, y->name);
}

/* Takes ARCH, ARCH-OS-ENVIRONMENT or ARCH-VENDOR-OS-ENVIRONMENT, for systems with ELF objects and 64-bit
 * pointers. */
static const cpu_family *parse_triple(ingot_session *session, const char *text, ingot_machine *machine) {
    const char *system = strchr(text, '-') ? strchr(text, '-') : "-linux-gnu";
    const char *architecture = ingot_format(session, "%.*s", (int)strcspn(text, "-"), text);
    const cpu_family *found = nullptr;
    for (const cpu_family *f = families; f < families + INGOT_COUNT_OF(families); f++)
        if (!strcmp(architecture, f->architecture.name) || !strcmp(architecture, f->architecture.alias))
            found = f;
    bool is_linux = strstr(system, "-linux"), is_bare = strstr(system, "-none") || strstr(system, "-elf");
    if (!found || !(is_linux || is_bare) || strstr(system, "32"))
        ingot_session_fail(session,
                           "unsupported target '%s'; Ingot compiles for x86_64 and aarch64, on Linux "
                           "(aarch64-linux-gnu) or with no system (aarch64-none-elf)",
                           text);
    char *triple = LLVMNormalizeTargetTriple(ingot_format(session, "%s%s", found->architecture.name, system));
    machine->triple = ingot_format(session, "%s", triple);
    LLVMDisposeMessage(triple);
    machine->architecture = &found->architecture;
    machine->is_host = found == host && is_linux;
    return found;
}

const ingot_machine *ingot_select_machine(ingot_session *session, const char *triple, const char *cpus) {
    ingot_machine *machine = INGOT_NEW(session, ingot_machine, 1);
    const cpu_family *family = parse_triple(session, triple ? triple : host->architecture.name, machine);
    char *names = ingot_format(session, "%s", cpus ? cpus : triple ? family->cpus->name : "native");
    for (const char *name; (name = strsep(&names, ","));) {
        ingot_cpu cpu = find_cpu(session, family, name);
        for (int k = 0; k < machine->cpus.count; k++)
            if (machine->cpus.items[k].features == cpu.features)
                ingot_session_fail(session, "CPUs '%s' and '%s' have the same instructions; name one of them",
                                   machine->cpus.items[k].name, name);
        INGOT_PUSH(session, machine->cpus, cpu);
    }
    qsort(machine->cpus.items, machine->cpus.count, sizeof(ingot_cpu), compare_width);
    machine->targets = INGOT_NEW(session, ingot_target, machine->cpus.count);
    for (int k = 0; k < machine->cpus.count; k++)
        machine->targets[k] = target_of(&machine->cpus.items[k]);
    return machine;
}

void ingot_print_cpus(FILE *out) {
    for (const cpu_family *f = families; f < families + INGOT_COUNT_OF(families); f++) {
        fprintf(out, "CPUs of %s:%s", f->architecture.name, f == host ? " native" : "");
        for (const ingot_cpu *cpu = f->cpus; cpu->name; cpu++)
            fprintf(out, " %s", cpu->name);
        putc('\n', out);
    }
}

const char *ingot_llvm_features(ingot_session *session, uint64_t features) {
    const char *text = "";
    for (int feature = 0; feature < INGOT_CPU_FEATURE_COUNT; feature++)
        if (features >> feature & 1)
            text = ingot_format(session, "%s%s+%s", text, *text ? "," : "", ingot_cpu_feature_name(feature));
    return text;
}
