/* What generated code calls, and how it is called. Changing any of it changes INGOT_ABI_VERSION. */
#ifndef INGOT_RUNTIME_ABI_H
#define INGOT_RUNTIME_ABI_H

#include "runtime/ingot.h"

/* No tensor has more elements, and no dim is longer: sizes and byte offsets stay far from overflow. */
#define INGOT_MAX_SIZE (INT64_C(1) << 48)

/* One thread's part in a call: its local buffers, its new strings and its failure. */
typedef struct ingot_worker ingot_worker;

/* A model's code. ingot_call has checked the inputs against the descriptor (named dims and row splits
 * too) and set each output's dtype and ranks. The code writes the outputs' shapes and elements. It
 * returns early when a function below fails; the failure is in the worker. */
typedef void ingot_entry(ingot_worker *worker, const ingot_tensor *inputs, ingot_tensor *outputs,
                         const void *const *weights);

/* The model's code for one kind of processor. */
typedef struct ingot_code_variant {
    const char *cpu;
    uint64_t features; /* that it needs: bits as in runtime/cpu.h */
    ingot_entry *entry;
} ingot_code_variant;

typedef struct ingot_check {
    const char *message;
    ingot_origin origin;
} ingot_check;

/* The most that a call within the dims' bounds asks of each slot, in bytes. */
typedef struct ingot_memory_bounds {
    const int64_t *scratch, *local;
    const int64_t *outputs; /* each output's parts in turn, 1 + ragged_rank of them */
    int64_t longest_row;    /* in elements, of those given to a row routine below; 0 if there are none */
    int64_t string_bytes;   /* of all the strings that a call makes */
} ingot_memory_bounds;

/* The rest of a model's descriptor. As there, every field is 64 bits wide or a pointer. */
typedef struct ingot_code {
    int64_t variant_count;
    const ingot_code_variant *variants; /* the best first */
    int64_t weight_count;
    const void *const *weights; /* NULL for each that is external */
    int64_t check_count;
    const ingot_check *checks;
    int64_t scratch_slots, local_slots;
    const ingot_memory_bounds *bounds; /* NULL if a size has no bound */
    const int64_t *streamed_bytes;     /* of each weight that a product prefetches whole; 0 for the others */
} ingot_code;

/* The three functions below return room for `count` elements, or NULL once they have recorded a failure;
 * `count` may be 0 or as much as INT64_MAX. Memory that the context owns is aligned to 64 bytes. */

/* A scratch slot of the context, asked for outside kernels. Its earlier contents are lost. */
void *ingot_rt_scratch(ingot_worker *worker, int64_t slot, int64_t count, int64_t element_bytes);
/* Likewise, but private to this worker. */
void *ingot_rt_local(ingot_worker *worker, int64_t slot, int64_t count, int64_t element_bytes);
/* An output's values (part 0) or the row splits of its dim `part`; also stores the pointer in it. */
void *ingot_rt_output(ingot_worker *worker, int64_t output, int64_t part, int64_t count);

/* Runs tasks [begin, end) of a kernel, in order, and returns at the first that fails. */
typedef void ingot_kernel_function(ingot_worker *worker, const void *captures, int64_t begin, int64_t end);

/* Runs tasks [0, count), on several threads if `cycles`, the estimated time of all of them, pays for that.
 * Tasks may differ widely in length. Of several failures, the lowest task's is kept. Returns nonzero if
 * any worker has recorded a failure. */
int64_t ingot_rt_parallel(ingot_worker *worker, ingot_kernel_function *kernel, const void *captures,
                          int64_t count, int64_t cycles);

/* Records that the descriptor's check number `check` failed. The values replace the message's `{}`s. */
void ingot_rt_fail(ingot_worker *worker, int64_t check, int64_t value0, int64_t value1, int64_t value2,
                   int64_t value3);

/* Nonzero if this worker has recorded a failure. */
int64_t ingot_rt_failed(ingot_worker *worker);
/* How many threads a kernel may get. No result may depend on it. */
int64_t ingot_rt_thread_count(ingot_worker *worker);

/* The context's seed, and how many calls have come before this one since it was set. */
int64_t ingot_rt_seed(ingot_worker *worker);
int64_t ingot_rt_call_count(ingot_worker *worker);

/* A row routine reads `in_count` elements and writes `out_count`; see ingot_apply_rows in ir/graph.h.
 * Any scalar arguments follow. */
#define INGOT_ROW_PARAMETERS                                                                                 \
    ingot_worker *worker, const void *in, int64_t in_count, void *out, int64_t out_count

/* The positions (int64) of the `out_count` lowest unsigned keys, lowest first. The sort is stable. */
void ingot_rt_order_u32(INGOT_ROW_PARAMETERS);
void ingot_rt_order_u64(INGOT_ROW_PARAMETERS);
/* Likewise of floats, or of the highest. NaN is the largest, and the two zeros are equal. */
void ingot_rt_order_f32(INGOT_ROW_PARAMETERS, int64_t descending);

/* The keys or floats themselves, in those orders. `out_count` is `in_count`. */
void ingot_rt_sort_u32(INGOT_ROW_PARAMETERS);
void ingot_rt_sort_f32(INGOT_ROW_PARAMETERS, int64_t descending);

/* For each value, how many (int64) of the `sorted` ones are below it, or if `or_equal`, below or equal to it.
 * Both are of `dtype`: int32, int64, float32 or float64. */
void ingot_rt_search(INGOT_ROW_PARAMETERS, const void *sorted, int64_t sorted_count, int64_t dtype,
                     int64_t or_equal);

/* Numbers each distinct key by its first appearance, and gives every element its key's number (int64). */
void ingot_rt_classify_u32(INGOT_ROW_PARAMETERS);
void ingot_rt_classify_u64(INGOT_ROW_PARAMETERS);
void ingot_rt_classify_string(INGOT_ROW_PARAMETERS);

/* For routines: memory private to this worker, whose contents last until the next request for it. */
void *ingot_rt_workspace(ingot_worker *worker, int64_t count, int64_t element_bytes);
/* For routines: records INGOT_BAD_DATA with a message of their own. */
void ingot_rt_reject(ingot_worker *worker, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Room for a new string's bytes, valid until the next call; NULL once it has recorded a failure. */
char *ingot_rt_string_room(ingot_worker *worker, int64_t length);
/* The parts, one after another. Like every routine that makes a string, it gives "" if memory runs out. */
ingot_string ingot_rt_join(ingot_worker *worker, const ingot_string *parts, int64_t count);
/* Negative, zero or positive, in the order of unsigned bytes. */
int64_t ingot_rt_compare_strings(ingot_string x, ingot_string y);

#endif
