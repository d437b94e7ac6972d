/* What scheduling knows of a processor. AVX2, AVX-512 and NEON differ in these numbers alone. */
#ifndef INGOT_IR_TARGET_H
#define INGOT_IR_TARGET_H

constexpr int INGOT_CACHE_LINE = 64;

typedef struct ingot_target {
    int vector_bytes;
    int vector_registers;
    int masked_bytes; /* the narrowest element that masked loads and stores take; 0 if there are none */
    bool has_mask_registers;
    bool has_fma;
    bool has_half;                   /* converts between float16 and float32 */
    bool has_compress;               /* packs a vector's selected lanes in one instruction */
    bool has_byte_dot, has_half_dot; /* DOT_BYTES and DOT_HALVES are one instruction */
    bool has_streaming_stores;       /* which do not first read the lines that they fill, and gain by it */
    bool runs_ahead; /* of a loop that does little with each line, so far that prefetches only compete */
    bool has_spare_adders; /* as many as the multipliers, and working beside them at full speed */
    int lines_ahead;       /* that keep memory busy; more only queue up, or are dropped */
    int l1_bytes, l2_bytes;
    int cached_bytes; /* a kernel that touches more does best to stream its result */
} ingot_target;

#endif
