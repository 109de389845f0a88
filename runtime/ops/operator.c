#include "ops/operator.h"

#include "base/numbers.h"

#include <stdarg.h>
#include <stdio.h>

void ct_list_candidates(const ct_schedule *schedule, const ct_problem *problem,
                        ct_candidates *list) {
    list->count = 0;
    for (list->variant = problem->operation->op->variants; list->variant->propose; list->variant++)
        if (schedule->target.family.tuned)
            list->variant->propose(schedule, problem, list);
    ct_candidate *generic = &list->items[list->count++];
    *generic = (ct_candidate){.variant = list->variant, .tile = {.vector = 1}};
    snprintf(generic->name, sizeof generic->name, "%s", list->variant->name);
}

static bool same_tile(const ct_tile *a, const ct_tile *b) {
    return a->rows == b->rows && a->columns == b->columns && a->vector == b->vector &&
           a->depth == b->depth && a->group_rows == b->group_rows &&
           a->group_columns == b->group_columns && a->half_math == b->half_math;
}

void ct_list_further_candidates(ct_schedule *schedule, const ct_problem *problem,
                                ct_candidates *list) {
    schedule->target.every_tile = true;
    for (list->variant = problem->operation->op->variants; list->variant->propose; list->variant++)
        if (schedule->target.family.tuned)
            list->variant->propose(schedule, problem, list);
    schedule->target.every_tile = false;
}

void ct_offer(ct_candidates *list, const ct_tile *tile, double cost, const char *format, ...) {
    if (list->count >= CT_MAX_CANDIDATES - 1)
        return; // The last place is the generic variant's.
    for (int i = 0; i < list->count; i++)
        if (list->items[i].variant == list->variant && same_tile(&list->items[i].tile, tile))
            return;
    int place = list->count++;
    for (; place > 0 && list->items[place - 1].variant == list->variant &&
           list->items[place - 1].cost > cost;
         place--)
        list->items[place] = list->items[place - 1];

    ct_candidate *candidate = &list->items[place];
    *candidate = (ct_candidate){.variant = list->variant, .tile = *tile, .cost = cost};
    int used = snprintf(candidate->name, sizeof candidate->name, "%s/", list->variant->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(candidate->name + used, sizeof candidate->name - (size_t)used, format, arguments);
    va_end(arguments);
}

ct_widths ct_vector_widths(const ct_target *target, int length) {
    ct_widths result = {{0}};
    if (length < 4)
        return result;
    int best = ct_power_of_two_below(CT_MIN(length, target->vector));
    result.widths[0] = best;
    // On a CPU, two registers as one vector may beat one, and half a register may save its clock.
    if (target->family.cpu && best >= 8 && length >= 16)
        result.widths[1] = best == 8 ? 16 : 8;
    return result;
}

double ct_vector_cost(const ct_target *target, int length, int width) {
    return ct_divide_up(length, width) * (ct_divide_up(width, target->vector) + 0.3);
}

void ct_offer_vectors(ct_candidates *list, const ct_target *target, int length) {
    ct_widths choice = ct_vector_widths(target, length);
    for (const int *width = choice.widths; *width; width++)
        ct_offer(list, &(ct_tile){.vector = *width}, 0, "v%d", *width);
}

cleat_status ct_resolve_axis(int given, const cleat_shape *shape, int *axis) {
    if (given < -shape->rank || given >= shape->rank)
        return CT_INVALID("the axis is %d, but the input %s has rank %d", given,
                          CT_SHAPE_TEXT(shape), shape->rank);
    *axis = given < 0 ? given + shape->rank : given;
    return CLEAT_OK;
}

cleat_status ct_keep_type(const ct_operation *operation, const ct_type *inputs, int input_count,
                          ct_type *output) {
    (void)operation;
    *output = ct_common_type(inputs, input_count);
    return CLEAT_OK;
}

ct_step *ct_add_typed_step(ct_schedule *schedule, const ct_source *source, int vector,
                           const ct_problem *problem) {
    ct_step *step = ct_add_step(schedule, source, vector);
    bool wide = problem->output.type.dtype == CLEAT_INT64;
    for (int i = 0; i < problem->input_count; i++)
        wide = wide || problem->inputs[i].type.dtype == CLEAT_INT64;
    if (problem->operation->exact)
        ct_compute_exactly(step, wide);
    return step;
}
