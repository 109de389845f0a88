#include "ops/chain.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"
#include "ops/activation_gradient.h"
#include "ops/elementwise.h"
#include "ops/walk.h"

#include <stdio.h>

// ---- Building ----

// A float holds every element of up to 16 bits.
bool ct_chain_holds(ct_type type) {
    return type.dtype == CLEAT_FLOAT32 || type.dtype == CLEAT_BOOL ||
           (ct_is_quantised(type) && cleat_dtype_size(type.dtype) <= sizeof(int16_t));
}

static ct_link link_of(const char *kind, const char *function, const ct_chain_value *operands,
                       int count) {
    ct_link link = {.kind = kind, .function = function};
    for (int i = 0; i < count; i++) {
        ct_type type = operands[i].type;
        link.places[i] = operands[i].place;
        link.numbers.reals[i] = ((float)operands[i].element - (float)type.quantisation.zero_point) *
                                ct_scale_of(type, 0);
        if (cleat_dtype_size(type.dtype) == 1)
            link.numbers.elements[i] = (int32_t)operands[i].element;
    }
    return link;
}

static void quantise(ct_link *link, ct_type type) {
    link->dtype = type.dtype;
    link->numbers.scale = type.quantisation.scale;
    link->numbers.mapping[0] = 1 / type.quantisation.scale;
    link->numbers.mapping[1] = (float)type.quantisation.zero_point;
}

// A full chain stays full.
static ct_chain_value add_link(ct_chain *chain, const ct_link *link) {
    if (chain->link_count == CT_CHAIN_LINKS)
        return (ct_chain_value){.place = CT_CHAIN_FULL};
    chain->links[chain->link_count++] = *link;
    return (ct_chain_value){.place = CT_CHAIN_CONSTANT + chain->link_count};
}

static bool find_byte_link(const ct_operation *operation, const ct_chain_value *operands,
                           ct_type result, ct_link *link) {
    if (operation->op != &ct_binary_op)
        return false;
    const ct_type types[] = {result, operands[0].type, operands[1].type};
    *link = link_of(operation->as.binary == CLEAT_MULTIPLY ? "factors" : "terms",
                    ct_kernel_function(operation), operands, 2);
    if (!ct_find_byte_arithmetic(operation->as.binary, &operation->activation, types,
                                 &link->numbers.bytes))
        return false;
    quantise(link, result);
    return true;
}

static ct_chain_value add_with_parameters(ct_chain *chain, ct_link *link,
                                          const ct_activation *activation) {
    memcpy(link->numbers.parameters, activation->parameters, sizeof activation->parameters);
    chain->curved |= ct_is_curved(activation);
    return add_link(chain, link);
}

static ct_chain_value add_function(ct_chain *chain, const ct_operation *operation,
                                   const ct_chain_value *operands) {
    static const char *const kinds[] = {NULL, "unary", "binary", "choice"};
    const ct_operator *op = operation->op;
    if (op == &ct_activation_gradient_op) {
        const ct_activation *activation = &operation->as.differentiated;
        ct_link link = link_of("slope", ct_gradient_function(activation), operands, 2);
        return add_with_parameters(chain, &link, activation);
    }
    int count = op == &ct_select_op ? 3 : op == &ct_binary_op ? 2 : op == &ct_unary_op;
    if (count == 0)
        return *operands;
    ct_link link = link_of(kinds[count], ct_kernel_function(operation), operands, count);
    return add_link(chain, &link);
}

static ct_chain_value add_activation(ct_chain *chain, const ct_activation *activation,
                                     ct_chain_value value) {
    if (activation->kind == CLEAT_IDENTITY)
        return value;
    ct_link link = link_of("activation", ct_activation_function(activation), &value, 1);
    return add_with_parameters(chain, &link, activation);
}

// A value that has passed no link since it was stored as `type` needs none.
static ct_chain_value add_rounding(ct_chain *chain, ct_type type, ct_chain_value value) {
    if (type.dtype == CLEAT_FLOAT32 || ct_same_type(type, value.type))
        return value;
    const ct_chain_value operands[] = {value, {.place = CT_CHAIN_CONSTANT}};
    ct_link link = link_of("binary", "not_equal", operands, 2);
    if (type.dtype != CLEAT_BOOL) {
        link = link_of("rounding", NULL, operands, 1);
        quantise(&link, type);
    }
    return add_link(chain, &link);
}

int ct_chain_append(ct_chain *chain, const ct_operation *operation, const ct_chain_value *operands,
                    ct_type result, bool last) {
    ct_link link;
    if (find_byte_link(operation, operands, result, &link))
        return add_link(chain, &link).place;
    ct_chain_value value = add_function(chain, operation, operands);
    value = add_activation(chain, &operation->activation, value);
    return last ? value.place : add_rounding(chain, result, value).place;
}

// ---- Running ----

static void define_link(ct_step *step, const ct_link *link, int index) {
    char name[24], rounding[24];
    snprintf(name, sizeof name, "KIND%d", index);
    ct_define_word(step, name, link->kind);
    if (!link->function)
        snprintf(rounding, sizeof rounding, "round_%s", ct_use_storage(step, link->dtype));
    snprintf(name, sizeof name, "FUNCTION%d", index);
    ct_define_word(step, name, link->function ? link->function : rounding);
    snprintf(name, sizeof name, "PLACES%d", index);
    ct_define(step, name, link->places[0] | link->places[1] << 5 | link->places[2] << 10);
}

static ct_view add_table(ct_schedule *schedule, const ct_chain *chain) {
    int row = sizeof(ct_link_numbers) / sizeof(int32_t);
    ct_view view;
    ct_link_numbers *table = ct_add_constant(
        schedule, CT_PLAIN(CLEAT_INT32), &CLEAT_SHAPE(CT_MAX(chain->link_count, 1), row), &view);
    for (int i = 0; table && i < chain->link_count; i++)
        table[i] = chain->links[i].numbers;
    return view;
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    static const char *const names[] = {"output", "a", "b", "c", "d", "e"};
    const ct_chain *chain = problem->operation->as.chain;
    ct_walk w = ct_plan_walk(&problem->output, NULL, problem->inputs, NULL, problem->input_count);
    ct_view table = add_table(schedule, chain);
    ct_step *step = ct_add_step(schedule, &ct_chain_source, tile->vector);
    ct_define(step, "WHOLE", ct_walk_has_whole_vectors(&w, tile->vector));
    ct_define(step, "CURVED", chain->curved);
    ct_define(step, "INPUTS", problem->input_count);
    ct_define(step, "LINKS", chain->link_count);
    ct_define(step, "RESULT", chain->result);
    for (int i = 0; i < chain->link_count; i++)
        define_link(step, &chain->links[i], i);

    ct_pass_grid(schedule, step, ct_divide_up(w.sizes[0], tile->vector), w.sizes[1],
                 w.sizes[2] * w.sizes[3], 8.0 * tile->vector * CT_MAX(chain->link_count, 1));
    CT_PASS_INTS(step, w.sizes[0], w.sizes[2]);
    ct_pass_tensor(step, "numbers", &table, CT_FLAT);
    for (int i = 0; i < w.operand_count; i++) {
        char repeats[24];
        snprintf(repeats, sizeof repeats, "%s_REPEATS", names[i]);
        if (i > 0)
            ct_define(step, repeats, tile->vector > 1 && w.strides[i][0] == 0);
        ct_pass_numbers(step, w.strides[i], CT_CHAIN_AXES * sizeof(int));
        ct_pass_tensor(step, names[i], &w.views[i], CT_FLAT | (i == 0 ? CT_WRITTEN : 0));
    }
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    enum { MOST_VECTORS = 10 }; // That fit few registers, beside their addresses.
    if (ct_has_few_registers(&schedule->target) &&
        problem->input_count + problem->operation->as.chain->link_count > MOST_VECTORS)
        return;
    if (problem->operation->as.chain->curved)
        ct_offer_long_vectors(list, &schedule->target, ct_walk_run(problem));
    else
        ct_offer_vectors(list, &schedule->target, ct_walk_run(problem));
}

static double flops(const ct_problem *problem) {
    return (double)ct_elements(&problem->output.shape) * problem->operation->as.chain->link_count;
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

const ct_operator ct_chain_op = {.name = "chain", .variants = variants, .flops = flops};
