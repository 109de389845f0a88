// The losses, from Keras's definitions.
#include "base/shape.h"
#include "reference/reference.h"

#include <cleat/train.h>
#include <math.h>

static double limited(double probability) {
    return fmin(fmax(probability, 1e-7f), 1 - 1e-7f);
}

static double target_at(const cleat_loss_desc *desc, const reference_cell *targets, int i,
                        int length) {
    double hard = desc->loss == CLEAT_SPARSE_CROSS_ENTROPY ? targets->value == i : targets[i].value;
    int classes = desc->loss == CLEAT_BINARY_CROSS_ENTROPY ? 2 : length;
    return hard * (1 - (double)desc->label_smoothing) + (double)desc->label_smoothing / classes;
}

static reference_cell function_of(double value, double argument_size) {
    return reference_near(value, REFERENCE_FUNCTION_ERROR * (fabs(value) + argument_size));
}

static reference_cell cross_entropy(const cleat_loss_desc *desc, const reference_cell *row,
                                    const reference_cell *targets, int length) {
    bool sparse = desc->loss == CLEAT_SPARSE_CROSS_ENTROPY;
    double largest = -INFINITY, total = 0;
    for (int i = 0; i < length; i++)
        largest = fmax(largest, row[i].value);
    for (int i = 0; i < length; i++)
        total += desc->from_logits ? exp(row[i].value - largest)
                 : sparse          ? limited(row[i].value)
                                   : row[i].value;
    reference_sum sum = {0};
    for (int i = 0; i < length; i++) {
        double x = row[i].value, t = target_at(desc, targets, i, length);
        double logarithm = desc->from_logits ? x - largest - log(total)
                           : sparse          ? log(limited(x) / total)
                                             : log(limited(x / total));
        if (t != 0)
            reference_add_product(&sum, function_of(-t, 0),
                                  function_of(logarithm, 1 + length / 16.0));
    }
    return reference_total(&sum);
}

static reference_cell mean_of_terms(const cleat_loss_desc *desc, const reference_cell *row,
                                    const reference_cell *targets, int length) {
    reference_sum sum = {0};
    for (int i = 0; i < length; i++) {
        double x = row[i].value, t = target_at(desc, targets, i, length), p = limited(x);
        reference_cell term;
        if (desc->loss != CLEAT_BINARY_CROSS_ENTROPY)
            term = function_of(pow(fabs(x - t), desc->loss == CLEAT_SQUARED_ERROR ? 2 : 1), 0);
        else if (desc->from_logits)
            term = function_of(t * log1p(exp(-x)) + (1 - t) * log1p(exp(x)), fabs(x * t));
        else
            term = function_of(-t * log(p) - (1 - t) * log(1 - p), 1 - log(1 - p));
        reference_add_product(&sum, term, function_of(1.0 / length, 0));
    }
    return reference_total(&sum);
}

reference_tensor reference_loss(ct_arena *arena, const void *descriptor,
                                const reference_tensor *const *operands) {
    const cleat_loss_desc *desc = descriptor;
    const reference_tensor *predictions = operands[0], *targets = operands[1],
                           *weights = operands[2];
    cleat_shape rows = predictions->shape;
    int length = ct_row_length(&rows);
    rows.dims[--rows.rank] = 0;
    reference_tensor each = reference_zeros(arena, rows);
    double divisor = desc->reduction == CLEAT_LOSS_SUM ? 1 : each.count;
    if (weights && desc->reduction == CLEAT_LOSS_WEIGHTED_MEAN) {
        divisor = 0;
        for (int i = 0; i < weights->count; i++)
            divisor += weights->cells[i].value;
    }
    reference_sum total = {0};
    for (int i = 0; i < each.count; i++) {
        reference_cell loss = (desc->loss <= CLEAT_CROSS_ENTROPY ? cross_entropy : mean_of_terms)(
            desc, predictions->cells + i * length,
            targets->cells + i * (targets->count / each.count), length);
        reference_sum weighted = {0};
        reference_add_product(
            &weighted, loss,
            weights ? reference_broadcast_cell(weights, rows.rank, reference_unravel(&rows, i))
                    : reference_exact(1));
        each.cells[i] = reference_total(&weighted);
        reference_add_product(&total, each.cells[i], function_of(1 / divisor, 0));
    }
    if (desc->reduction == CLEAT_LOSS_EACH)
        return each;
    reference_tensor result = reference_zeros(arena, (cleat_shape){0});
    result.cells[0] = reference_total(&total);
    return result;
}
