/* Where a model's time goes, kernel by kernel. */
#ifndef INGOT_DRIVER_PROFILE_H
#define INGOT_DRIVER_PROFILE_H

#include "driver/compile.h"

typedef struct ingot_profile ingot_profile;

/* Makes the compilation's code report to the profile, so it can only be loaded into this process. The first
 * call with each array of inputs is a warm-up, and does not count. */
ingot_profile *ingot_add_clocks(ingot_compilation *compilation);

typedef struct ingot_kernel_profile {
    const ingot_kernel_summary *kernel;
    double ns;           /* in the median call */
    double bytes, flops; /* in the mean call; NaN if there is no estimate */
} ingot_kernel_profile;

typedef INGOT_LIST(ingot_kernel_profile) ingot_kernel_profiles;
/* After the last call, of which there must have been one past the warm-up. */
ingot_kernel_profiles ingot_read_profile(ingot_profile *profile);

#endif
