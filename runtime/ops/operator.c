#include "ops/operator.h"

#include "base/numbers.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

bool ct_starts_with_name(const char *name, const char *start) {
    size_t length = strlen(start);
    return strncmp(name, start, length) == 0 && (name[length] == '\0' || name[length] == '/');
}

// Leaves the list's variant at the generic one.
static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    for (list->variant = problem->operation->op->variants; list->variant->propose; list->variant++)
        if (schedule->target.family.tuned &&
            (!list->wanted || ct_starts_with_name(list->wanted, list->variant->name)))
            list->variant->propose(schedule, problem, list);
}

static void list_afresh(const ct_schedule *schedule, const ct_problem *problem,
                        ct_candidates *list) {
    // The last place is the generic variant's.
    *list = (ct_candidates){.items = list->usual, .capacity = CT_COUNT(list->usual) - 1};
    propose(schedule, problem, list);
    list->capacity++;
    ct_candidate *generic = &list->items[list->count++];
    *generic = (ct_candidate){.variant = list->variant, .tile = {.vector = 1}};
    snprintf(generic->name, sizeof generic->name, "%s", list->variant->name);
}

static void copy_list(ct_candidates *to, const ct_candidates *from) {
    *to = *from;
    to->items = to->usual;
}

void ct_list_candidates(const ct_schedule *schedule, const ct_problem *problem,
                        ct_candidates *list) {
    ct_inner_lists *inner = schedule->inner_lists;
    if (!inner || inner->listing) {
        list_afresh(schedule, problem, list);
    } else if (inner->next < inner->noted.count) {
        copy_list(list, inner->noted.items[inner->next++]);
    } else {
        inner->listing = true;
        list_afresh(schedule, problem, list);
        inner->listing = false;
        ct_candidates *copy = CT_NEW(inner->arena, ct_candidates, 1);
        ct_candidates **place = copy ? CT_APPEND(inner->arena, &inner->noted) : NULL;
        inner->incomplete |= !place;
        if (place)
            copy_list(*place = copy, list);
        inner->next = inner->noted.count;
    }
}

// The lanes that share a sum, `quarters` / 4 times as many, if they still make a likely work-group.
static int scale_lanes(int lanes, int cells, int quarters) {
    enum { LARGEST_GROUP = 256 };
    int scaled = lanes * quarters / 4;
    return lanes > 1 && scaled > 1 && scaled * cells <= LARGEST_GROUP ? scaled : lanes;
}

cleat_status ct_list_further_candidates(ct_arena *arena, const ct_schedule *schedule,
                                        const ct_problem *problem, const char *wanted,
                                        ct_candidates *list) {
    // Kernels that share sums have their work-groups compiled in, so each size is a candidate.
    static const int quarters[] = {4, 8, 2, 16, 1};
    const ct_defaults *usual = &schedule->target.family;
    ct_schedule wider = *schedule;
    wider.target.every_tile = true;
    int usual_count = list->count;
    list->arena = arena;
    list->wanted = wanted;
    list->overflowed = false;
    for (int i = 0; i < (usual->reduction_lanes > 1 ? CT_COUNT(quarters) : 1); i++) {
        wider.target.family.reduction_lanes = scale_lanes(usual->reduction_lanes, 1, quarters[i]);
        wider.target.family.strided_lanes.group_rows = scale_lanes(
            usual->strided_lanes.group_rows, usual->strided_lanes.group_columns, quarters[i]);
        propose(&wider, problem, list);
        if (wanted && list->count > usual_count)
            break;
    }
    return list->overflowed ? CT_NO_MEMORY() : CLEAT_OK;
}

static double doublings_between(int a, int b) {
    return a == b ? 0 : a > 0 && b > 0 ? fabs(log2((double)a / b)) : 1;
}

double ct_tile_distance(const ct_tile *a, const ct_tile *b) {
    double distance = 0;
    distance += doublings_between(a->rows, b->rows);
    distance += doublings_between(a->columns, b->columns);
    distance += doublings_between(a->vector, b->vector);
    distance += doublings_between(a->depth, b->depth);
    distance += doublings_between(a->group_rows, b->group_rows);
    distance += doublings_between(a->group_columns, b->group_columns);
    distance += doublings_between(a->half_math, b->half_math);
    distance += doublings_between(a->buffers, b->buffers);
    distance += doublings_between(a->layers, b->layers);
    distance += doublings_between(a->splits, b->splits);
    return distance;
}

// The first two comparisons only save time.
static bool same_tile(const ct_tile *a, const ct_tile *b) {
    return a->rows == b->rows && a->group_rows == b->group_rows && ct_tile_distance(a, b) == 0;
}

void ct_offer(ct_candidates *list, const ct_tile *tile, double cost, const char *format, ...) {
    ct_candidate offered = {.variant = list->variant, .tile = *tile, .cost = cost};
    int used = snprintf(offered.name, sizeof offered.name, "%s/", list->variant->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(offered.name + used, sizeof offered.name - (size_t)used, format, arguments);
    va_end(arguments);
    if (list->wanted && !ct_starts_with_name(offered.name, list->wanted))
        return;
    for (int i = 0; i < list->count; i++)
        if (list->items[i].variant == list->variant && same_tile(&list->items[i].tile, tile))
            return;
    if ((!list->arena && list->count == list->capacity) || !CT_APPEND(list->arena, list)) {
        list->overflowed = true;
        return;
    }
    int place = list->count - 1;
    for (; place > 0 && list->items[place - 1].variant == list->variant &&
           list->items[place - 1].cost > cost;
         place--)
        list->items[place] = list->items[place - 1];
    list->items[place] = offered;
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

void ct_offer_long_vectors(ct_candidates *list, const ct_target *target, int length) {
    ct_widths choice = ct_vector_widths(target, length);
    for (const int *width = choice.widths; *width; width++)
        ct_offer(list, &(ct_tile){.vector = *width}, ct_divide_up(length, *width) * (*width + 8.0),
                 "v%d", *width);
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
    if (problem->operation->exact)
        ct_compute_exactly(step, ct_any_int64(problem->inputs, problem->input_count) ||
                                     ct_any_int64(&problem->output, 1));
    return step;
}
