/* Totals, means and sums of squares over a grouping. */
#include "frontend/ops/reduce/statistics.h"
#include "frontend/math/math.h"

ingot_expr *ingot_average(ingot_builder *b, ingot_expr *total, ingot_expr *size) {
    ingot_type type = total->type;
    if (ingot_is_complex(type)) {
        ingot_expr *real = ingot_average(b, ingot_first(b, total), size);
        return ingot_pair(b, type, real, ingot_average(b, ingot_second(b, total), size));
    }
    if (ingot_is_float(type)) return ingot_div(b, total, ingot_cast(b, type, size));
    /* Division rounds down, so a negative total first moves up by all but one step. */
    ingot_expr *divisor = ingot_cast(b, type, ingot_max(b, size, ingot_index(b, 1)));
    ingot_expr *is_negative = ingot_lt(b, total, ingot_zero(b, type));
    ingot_expr *raised = ingot_add(b, total, ingot_plus(b, divisor, -1));
    return ingot_div(b, ingot_select(b, is_negative, raised, total), divisor);
}

ingot_node *ingot_group_total(ingot_builder *b, const ingot_grouping *g, ingot_expr *value) {
    if (ingot_is_integer(value->type))
        value = ingot_cast(b, ingot_integer_type(8, ingot_is_unsigned(value->type)), value);
    return ingot_fold_groups(b, g, INGOT_COMBINE_ADD, value);
}

ingot_node *ingot_group_mean(ingot_builder *b, const ingot_grouping *g, ingot_expr *value) {
    ingot_expr *total = ingot_element(b, ingot_group_total(b, g, value));
    return ingot_map(b, &g->groups, ingot_average(b, total, ingot_group_size(b, g)));
}

ingot_node *ingot_group_energy(ingot_builder *b, const ingot_grouping *g, ingot_expr *value) {
    if (!ingot_is_complex(value->type))
        return ingot_fold_groups(b, g, INGOT_COMBINE_ADD, ingot_mul(b, value, value));
    ingot_expr *real = ingot_first(b, value), *imaginary = ingot_second(b, value);
    ingot_expr *square = ingot_fma(b, real, real, ingot_mul(b, imaginary, imaginary));
    return ingot_fold_groups(b, g, INGOT_COMBINE_ADD, square);
}

ingot_node *ingot_group_peak(ingot_builder *b, const ingot_grouping *g, ingot_expr *value) {
    return ingot_fold_groups(b, g, INGOT_COMBINE_MAX, ingot_skip_nan(b, INGOT_COMBINE_MAX, value));
}

ingot_node *ingot_finite_extreme(ingot_builder *b, ingot_node *folded, ingot_combiner combiner) {
    if (!ingot_is_float(folded->dtype)) return folded;
    double largest = ingot_largest_finite(folded->dtype);
    ingot_expr *x = ingot_element(b, folded);
    ingot_expr *bound = ingot_real(b, folded->dtype, combiner == INGOT_COMBINE_MAX ? -largest : largest);
    return ingot_map(b, &folded->shape, ingot_combine(b, combiner, x, bound));
}
