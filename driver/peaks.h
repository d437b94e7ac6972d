/* How fast this machine can go, measured with generated code. */
#ifndef INGOT_DRIVER_PEAKS_H
#define INGOT_DRIVER_PEAKS_H

#include "ir/session.h"

typedef struct ingot_peaks {
    double bytes_per_ns; /* read from memory, past the caches */
    double flops_per_ns; /* in float32 multiply-adds, each counting as two */
} ingot_peaks;

/* Takes about half a second. */
ingot_peaks ingot_measure_peaks(ingot_session *session, int threads);

#endif
