/* Runs the model of peaks.yaml in a static buffer, with no heap and no threads. */
#include "peaks.h"
#include <stdio.h>

static char memory[PEAKS_BUFFER_BYTES];

int main(void) {
    static const float samples[PEAKS_MAX_LENGTH] = {[17] = 9, [200] = -8};
    ingot_context *context;
    if (ingot_context_create_in(memory, sizeof memory, &context) != INGOT_OK) return 1;
    peaks_inputs in = {.samples = samples, .length = PEAKS_MAX_LENGTH};
    peaks_outputs out = {0};
    if (peaks_run(context, &in, &out) != INGOT_OK) return 1;
    for (int64_t k = 0; k < out.positions_shape[0]; k++)
        printf("peak at %d\n", (int)out.positions[k]);
    return 0;
}
