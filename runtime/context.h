/* The inside of a context and of its workers, for the runtime's own files. */
#ifndef INGOT_RUNTIME_CONTEXT_H
#define INGOT_RUNTIME_CONTEXT_H

#include "runtime/abi.h"
#include "runtime/basics.h"
#include "runtime/tensor.h"
#include <stdatomic.h>

/* A bound on the workspace of ingot_rt_order_*, ingot_rt_sort_* and ingot_rt_classify_*. */
#define INGOT_ROW_WORKSPACE_BYTES(count) (56 * (count) + 4096)

/* Memory that is kept from call to call, and grows. */
typedef struct ingot_slot {
    char *data;
    size_t bytes;
} ingot_slot;

typedef struct ingot_failure {
    ingot_status status;
    int32_t chunk; /* of the parallel loop in which it came about */
    const ingot_origin *origin;
    char message[512];
} ingot_failure;

/* Bytes for new strings follow this header. */
typedef struct ingot_string_page {
    struct ingot_string_page *next;
    size_t bytes; /* with the header */
} ingot_string_page;

struct ingot_worker {
    /* The chunks of this worker's share that nobody has taken; on a line that thieves can have. */
    _Alignas(INGOT_LINE_BYTES) _Atomic uint32_t chunks_left;

    _Alignas(INGOT_LINE_BYTES) ingot_context *context;
    char *string_next, *string_end;
    ingot_string_page *pages, *page; /* all of them, and the one in use */
    ingot_slot locals;               /* an array of slots */
    ingot_slot workspace;
    int32_t chunk; /* that it is running */
    ingot_failure failure;
};

/* The memory of the outputs at one position. A part that is fed back changes places with its spare. */
typedef struct ingot_output_slots {
    void *callers_data;
    ingot_slot parts[INGOT_MAX_RANK], spares[INGOT_MAX_RANK];
} ingot_output_slots;

typedef struct ingot_mapping {
    void *start;
    size_t bytes;
} ingot_mapping;

/* A model's table of weights, with the external ones filled in. */
typedef struct ingot_binding {
    struct ingot_binding *next;
    const ingot_model *model;
    size_t bytes;
    int64_t mapping_count;
    ingot_mapping *mappings;
    void (*unmap)(ingot_mapping mapping); /* a pointer, so that firmware links no file code */
    const void *weights[];
} ingot_binding;

struct ingot_context {
    uint64_t cpu_features;
    int64_t seed, call_count;
    int32_t thread_count;
    ingot_allocator allocator;
    ingot_parallel_for parallel_for;
    struct ingot_pool *pool;
    ingot_binding *bindings;
    /* A caller's buffer: calls take memory upwards from `start`, and bindings downwards from `end`. */
    struct {
        char *start, *next, *end;
    } buffer;

    ingot_slot scratch;      /* an array of slots */
    ingot_slot output_slots; /* an array of ingot_output_slots */
    ingot_slot stash[2];     /* copies of strings that were fed back; the first is the later */
    bool lent_strings;       /* the last call's outputs may point into string pages or the stash */
    atomic_bool made_strings;

    /* The call in progress. */
    const ingot_model *model;
    ingot_tensor *outputs;
    bool is_parallel;

    ingot_worker workers[]; /* the caller's own is the first */
};

/* ---- context.c ---- */

size_t ingot_context_bytes(int32_t thread_count);
void ingot_init_context(ingot_context *context, int32_t thread_count);
/* Forgets the last failure, and checks the model's ABI version. */
bool ingot_begin_operation(ingot_context *context, const ingot_model *model);
/* Keeps a worker's first failure, or that of its lowest chunk. Returns false, for the caller to pass on. */
INGOT_COLD bool ingot_record(ingot_worker *worker, ingot_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* ---- memory.c. Whatever returns NULL or false has recorded a failure. ---- */

void *ingot_acquire(ingot_worker *worker, size_t bytes);
/* Memory that outlasts calls even in a caller's buffer. */
void *ingot_acquire_lasting(ingot_context *context, size_t bytes);
void ingot_release(ingot_context *context, void *block, size_t bytes);
/* The slot's memory, with room for `count` elements; growing loses its contents. */
void *ingot_reserve(ingot_worker *worker, ingot_slot *slot, int64_t count, int64_t element_bytes);
/* Gives the current model its arrays of slots. */
bool ingot_prepare_slots(ingot_context *context);
/* Releases every slot and string page. */
void ingot_release_slots(ingot_context *context);
/* The model's bounds in a caller's buffer, which cannot reuse an outgrown block; otherwise NULL. */
const ingot_memory_bounds *ingot_bounds_in_force(const ingot_context *context);

/* ---- arguments.c, feedback.c, string_room.c, weights.c ---- */

bool ingot_check_arguments(ingot_context *context, const ingot_tensor *inputs, const ingot_tensor *outputs);
/* Keeps the call from overwriting inputs that the last one made; may replace `*inputs` with a copy. */
bool ingot_protect_inputs(ingot_context *context, const ingot_tensor **inputs);
bool ingot_refuse_inputs_in_buffer(ingot_context *context, const ingot_tensor *inputs);
void ingot_rewind_strings(ingot_context *context);

/* The link that holds the model's binding, or the NULL at the end of the list. */
ingot_binding **ingot_find_binding(ingot_context *context, const ingot_model *model);
size_t ingot_binding_bytes(const ingot_model *model);
ingot_binding *ingot_new_binding(ingot_context *context, const ingot_model *model);
bool ingot_bind(ingot_context *context, ingot_binding *binding, int64_t external, const ingot_tensor *tensor);
/* Puts the binding in place of the model's last, unless a failure has been recorded. */
ingot_status ingot_finish_binding(ingot_context *context, ingot_binding *binding);
void ingot_release_binding(ingot_context *context, ingot_binding *binding);

#endif
