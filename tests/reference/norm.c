// Normalisation and dropout.
#include "reference/reference.h"

#include <math.h>

// The elements that share a mean and a variance.
typedef struct group {
    double count, mean, variance;
    double spread, inherited; // The largest distance from the mean, and the largest error.
} group;

// The shape with a 1 along each axis that is `over`, or else along each that is not.
static cleat_shape flattened(cleat_shape shape, const bool *axes, bool over) {
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes[axis] == over ? 1 : shape.dims[axis];
    return shape;
}

// Where the element at `position` falls in a shape that broadcasts to the tensor's.
static int position_in(const cleat_shape *small, const cleat_shape *shape, int position) {
    reference_index index = reference_unravel(shape, position);
    int result = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        result = result * small->dims[axis] + (small->dims[axis] > 1 ? index.at[axis] : 0);
    return result;
}

static group *find_groups(ct_arena *arena, const reference_tensor *input, const cleat_shape *kept) {
    group *groups = CT_NEW(arena, group, cleat_shape_elements(kept));
    for (int i = 0; i < input->count; i++) {
        group *g = &groups[position_in(kept, &input->shape, i)];
        g->mean += (input->cells[i].value - g->mean) / ++g->count;
    }
    for (int i = 0; i < input->count; i++) {
        group *g = &groups[position_in(kept, &input->shape, i)];
        double distance = input->cells[i].value - g->mean;
        g->variance += distance * distance / g->count;
        g->spread = fmax(g->spread, fabs(distance));
        g->inherited = fmax(g->inherited, input->cells[i].error);
    }
    return groups;
}

// The mean's own size costs only its rounding. Sums of squares that cancel would not be so near.
static reference_cell mean_of(const group *g) {
    double of_sum = (g->count + 4) * 2 * g->spread;
    return reference_near(g->mean, g->inherited + FLT_EPSILON * (2 * fabs(g->mean) + of_sum));
}

static reference_cell variance_of(const group *g) {
    double each = g->inherited + 4 * FLT_EPSILON * g->spread;
    return reference_near(g->variance, each * (2 * sqrt(g->variance) + each) +
                                           (g->count + 16) * FLT_EPSILON * g->variance);
}

static reference_cell product_plus(reference_cell a, reference_cell b, reference_cell term) {
    reference_sum sum = {0};
    reference_add_product(&sum, a, b);
    reference_add_product(&sum, term, reference_exact(1));
    return reference_total(&sum);
}

static reference_cell cell_or(const reference_tensor *tensor, int position, double otherwise) {
    return tensor ? tensor->cells[position] : reference_exact(otherwise);
}

// `given` holds the input, the scale, the shift and any moments that are not the input's own. The
// scale and the shift vary along the axes that are `scaled_over` or else along the others.
static reference_tensor normalise(ct_arena *arena, const reference_tensor *const *given,
                                  const bool *axes, bool scaled_over, float epsilon) {
    const reference_tensor *operands[5];
    for (int i = 0; i < 5; i++)
        operands[i] = given[i] ? reference_real(arena, given[i]) : NULL;
    const reference_tensor *input = operands[0];
    cleat_shape kept = flattened(input->shape, axes, true);
    cleat_shape scaled = flattened(input->shape, axes, !scaled_over);
    const group *groups = find_groups(arena, input, &kept);
    reference_tensor output = reference_zeros(arena, input->shape);
    for (int i = 0; i < output.count; i++) {
        int g = position_in(&kept, &input->shape, i), s = position_in(&scaled, &input->shape, i);
        reference_cell x = input->cells[i];
        reference_cell mean = operands[3] ? operands[3]->cells[g] : mean_of(&groups[g]);
        reference_cell variance = operands[4] ? operands[4]->cells[g] : variance_of(&groups[g]);
        // Given moments may be folded into a factor and an offset.
        double rounded =
            operands[3] ? 4 * (fabs(x.value) + fabs(mean.value)) : fabs(x.value - mean.value);
        reference_cell centred =
            reference_near(x.value - mean.value, x.error + mean.error + FLT_EPSILON * rounded);
        double raised = variance.value + (epsilon != 0 ? epsilon : 0.001f);
        double most = (1 + REFERENCE_FUNCTION_ERROR) / sqrt(raised - variance.error);
        reference_cell inverse = reference_near(1 / sqrt(raised), most - 1 / sqrt(raised));
        output.cells[i] = product_plus(product_plus(centred, inverse, reference_exact(0)),
                                       cell_or(operands[1], s, 1), cell_or(operands[2], s, 0));
    }
    return output;
}

reference_tensor reference_batch_norm(ct_arena *arena, const void *descriptor,
                                      const reference_tensor *const *operands) {
    const cleat_batch_norm_desc *desc = descriptor;
    bool axes[CLEAT_MAX_RANK] = {false};
    for (int axis = 0; axis < operands[0]->shape.rank - 1; axis++)
        axes[axis] = true;
    return normalise(arena, operands, axes, false, desc->epsilon);
}

reference_tensor reference_layer_norm(ct_arena *arena, const void *descriptor,
                                      const reference_tensor *const *operands) {
    cleat_layer_norm_desc desc = *(const cleat_layer_norm_desc *)descriptor;
    bool any = false;
    for (int axis = 0; axis < CLEAT_MAX_RANK; axis++)
        any = any || desc.axes[axis];
    desc.axes[operands[0]->shape.rank - 1] |= !any;
    return normalise(arena, operands, desc.axes, true, desc.epsilon);
}

void reference_threefry(const uint32_t key[2], uint32_t words[2]) {
    static const int turns[] = {13, 15, 26, 6, 17, 29, 16, 24};
    const uint32_t keys[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1bd11bda};
    for (uint32_t round = 0; round < 13; round++) {
        if (round % 4 == 0) {
            words[0] += keys[round / 4 % 3];
            words[1] += keys[(round / 4 + 1) % 3] + round / 4;
        }
        int turn = turns[round % 8];
        words[0] += words[1];
        words[1] = (words[1] << turn | words[1] >> (32 - turn)) ^ words[0];
    }
}

reference_tensor reference_dropout(ct_arena *arena, const void *descriptor,
                                   const reference_tensor *const *operands) {
    const cleat_dropout_desc *desc = descriptor;
    const reference_tensor *input = reference_real(arena, operands[0]);
    const uint32_t key[] = {(uint32_t)desc->seed, (uint32_t)(desc->seed >> 32)};
    cleat_shape choices = flattened(input->shape, desc->shared_axes, true);
    reference_tensor output = reference_zeros(arena, input->shape);
    for (int i = 0; i < output.count; i++) {
        uint32_t words[] = {(uint32_t)position_in(&choices, &input->shape, i),
                            (uint32_t)operands[1]->cells->integer};
        reference_threefry(key, words);
        if (words[0] >= floor(desc->rate * 0x1p32))
            output.cells[i] = product_plus(input->cells[i], reference_exact(1 / (1.0 - desc->rate)),
                                           reference_exact(0));
    }
    return output;
}
