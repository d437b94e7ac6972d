/* What `ingot bench --profile` prints. */
#ifndef INGOT_DRIVER_BENCH_H
#define INGOT_DRIVER_BENCH_H

#include "driver/profile.h"
#include "runtime/io/command.h"

/* Measures this machine's limits, and prints them with the timing and a line for each kernel. */
void ingot_print_profile(ingot_session *session, const ingot_timing *timing, ingot_kernel_profiles kernels,
                         bool as_json);

#endif
