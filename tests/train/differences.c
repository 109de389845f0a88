#include "train/differences.h"

#include <criterion/criterion.h>
#include <math.h>

// Far above what rounding to float32 moves a corner by, and far below any curvature.
static const double relative_step = 0x1p-16, least_size = 0x1p-4;

// The output, where the operand is `moved`.
static reference_tensor evaluate(ct_arena *arena, const slope_question *question,
                                 const reference_tensor *moved) {
    const network *net = question->net;
    const reference_tensor **changed =
        CT_NEW(arena, const reference_tensor *, question->output + 1);
    reference_tensor *results = CT_NEW(arena, reference_tensor, net->nodes.count);
    cr_assert(changed && results);
    changed[question->operand] = moved;
    for (int i = 0; i < net->nodes.count && net->nodes.items[i].output <= question->output; i++) {
        const network_step *node = &net->nodes.items[i];
        const reference_tensor *operands[MAX_OPERANDS] = {NULL};
        bool follows = false;
        for (int j = 0; j < MAX_OPERANDS; j++) {
            cleat_value id = node->operands.at[j];
            follows = follows || changed[id];
            if (id)
                operands[j] = changed[id] ? changed[id] : &network_find(net, id)->expected;
        }
        if (follows) {
            results[i] = node->op->reference(arena, node->desc, operands);
            changed[node->output] = &results[i];
        }
    }
    return changed[question->output] ? *changed[question->output]
                                     : network_find(net, question->output)->expected;
}

// Moves `count` elements from `first` on, each by `step` times its sign.
static reference_tensor output_after(ct_arena *arena, const slope_question *question, int first,
                                     int count, const int *signs, double step) {
    reference_tensor *moved = CT_NEW(arena, reference_tensor, 1);
    cr_assert_not_null(moved);
    *moved = network_find(question->net, question->operand)->expected;
    moved->cells = ct_duplicate(arena, moved->cells, (size_t)moved->count, sizeof *moved->cells);
    for (int i = 0; i < count; i++)
        moved->cells[first + i].value += signs[i] * step;
    return evaluate(arena, question, moved);
}

static slope measure(const slope_question *question, int first, int count, const int *signs,
                     double step) {
    ct_arena arena = {0};
    const reference_tensor *middle = &network_find(question->net, question->output)->expected;
    const reference_tensor *weights = &network_find(question->net, question->weights)->expected;
    reference_tensor above = output_after(&arena, question, first, count, signs, step);
    reference_tensor below = output_after(&arena, question, first, count, signs, -step);
    slope result = {0};
    for (int i = 0; i < middle->count; i++) {
        double weight = weights->cells[i].value / (2 * step);
        double rise = weight * (above.cells[i].value - middle->cells[i].value);
        double fall = weight * (middle->cells[i].value - below.cells[i].value);
        cr_assert(isfinite(rise + fall), "the output is not finite in\n%s", question->net->story);
        result.value += rise + fall;
        result.doubt += 2 * fabs(rise - fall);
        result.magnitude += fabs(rise + fall);
        result.terms += rise != 0 || fall != 0;
    }
    ct_arena_free(&arena);
    return result;
}

slope slope_along_element(const slope_question *question, int position) {
    double x = network_find(question->net, question->operand)->expected.cells[position].value;
    return measure(question, position, 1, &(int){1}, relative_step * fmax(fabs(x), least_size));
}

slope slope_along_signs(const slope_question *question, const int *signs) {
    int count = network_find(question->net, question->operand)->expected.count;
    return measure(question, 0, count, signs, relative_step * least_size);
}
