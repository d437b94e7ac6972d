/* Calls the model of bag.yaml at two batch sizes. */
#include "bag.h"
#include <stdio.h>

/* Bag k is ids[row_splits[k]] up to, but not including, ids[row_splits[k + 1]]. */
static bool print_sums(ingot_context *context, int64_t batch, const int64_t *row_splits, const int64_t *ids) {
    bag_inputs in = {
        .ids = ids, .batch = batch, .ids_count = row_splits[batch], .ids_row_splits = row_splits};
    bag_outputs out = {0};
    if (bag_run(context, &in, &out) != INGOT_OK) {
        fprintf(stderr, "%s\n", ingot_error_message(context));
        return false;
    }
    printf("batch of %d:\n", (int)batch);
    int64_t width = out.pooled_shape[1];
    for (int64_t k = 0; k < batch * width; k++)
        printf(" %g%s", out.pooled[k], (k + 1) % width == 0 ? "\n" : "");
    return true;
}

int main(void) {
    ingot_context *context;
    if (ingot_context_create(NULL, &context) != INGOT_OK) return 1;
    bool ok = print_sums(context, 1, (int64_t[]){0, 2}, (int64_t[]){5, 7}) &&
              print_sums(context, 3, (int64_t[]){0, 2, 2, 5}, (int64_t[]){1, 2, 3, 4, 9});
    ingot_context_destroy(context);
    return ok ? 0 : 1;
}
