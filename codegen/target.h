/* The machines that Ingot compiles for: an architecture, and the processors that one object serves. */
#ifndef INGOT_CODEGEN_TARGET_H
#define INGOT_CODEGEN_TARGET_H

#include "ir/session.h"
#include "ir/target.h"
#include <stdio.h>

typedef struct ingot_architecture {
    const char *name, *alias; /* as a triple starts */
    const char *baseline;     /* LLVM's name for the processor with no optional feature */
    const char *weight_section;
    void (*initialize_llvm)();
} ingot_architecture;

/* Code uses the baseline's instructions and those of `features` alone, so the runtime can tell exactly
 * whether a processor will run it. `tune` only orders and chooses among them. */
typedef struct ingot_cpu {
    const char *name;
    const char *tune;  /* as LLVM names it */
    uint64_t features; /* bits as in runtime/cpu.h */
    int l1_kb, l2_kb;
    int traits; /* that its features do not show; target.c names them */
} ingot_cpu;

typedef struct ingot_machine {
    const ingot_architecture *architecture;
    const char *triple;
    bool is_host;               /* this process can load the code */
    INGOT_LIST(ingot_cpu) cpus; /* the widest last */
    ingot_target *targets;      /* what scheduling knows of each */
} ingot_machine;

/* `cpus` is a list parted by commas, in which "native" is this processor. With neither argument the machine
 * is this one; a triple alone means its baseline. */
const ingot_machine *ingot_select_machine(ingot_session *session, const char *triple, const char *cpus);

/* A line for each architecture: "CPUs of aarch64: armv8-a ...". */
void ingot_print_cpus(FILE *out);

/* "+avx2,+fma" */
const char *ingot_llvm_features(ingot_session *session, uint64_t features);

#endif
