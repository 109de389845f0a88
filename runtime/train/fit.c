// Whether a step fits the device, and with what batch it would.
//
// A graph cannot be made again for another batch, so the memory plan is: each block that follows
// the batch shrinks with it, and all are placed anew. Where that is a guess it errs on the large
// side, and it leaves room for the driver and the screen.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "train/trainer.h"

#include <stdio.h>

#define USABLE_SHARE 0.85

typedef struct survey {
    ct_arena arena;
    const cleat_trainer *trainer;
    const cleat_graph *graph;
    cleat_plan *plan; // It is on no device.
    int batch;
    int64_t *elements; // Of each block, at that batch.
    bool *follows;     // Whether a block's size follows the batch.
} survey;

typedef struct demand {
    uint64_t total, largest_buffer;
} demand;

static uint64_t bytes_of(const cleat_tensor *tensor) {
    return tensor ? ct_buffer_bytes(&tensor->desc) : 0;
}

static uint64_t variable_bytes(const survey *s) {
    uint64_t bytes = 0;
    for (int i = 0; i < s->trainer->variables.count; i++) {
        const ct_variable *variable = s->trainer->variables.items[i];
        bytes += bytes_of(variable->current) + bytes_of(variable->spare);
    }
    for (int i = 0; i < s->graph->states.count; i++) {
        const ct_state *state = &s->graph->states.items[i];
        int lacking = !state->variable +
                      (ct_is_updated(state) && (!state->variable || !state->variable->spare));
        bytes += (uint64_t)lacking * ct_buffer_bytes(cleat_graph_value(s->graph, state->value));
    }
    return bytes;
}

// Plans share their scratch memory, and as a rule their constants.
static demand demand_of(const survey *s) {
    cleat_memory_info own = CLEAT_MEMORY_INFO(), other = own;
    cleat_plan_memory(s->plan, &own);
    uint64_t constants = own.weights, ports = own.inputs_outputs, scratch = 0;
    for (const ct_member *member = s->trainer->members; member; member = member->next) {
        cleat_plan_memory(member->plan, &other);
        constants = CT_MAX(constants, other.weights);
        ports += other.inputs_outputs;
    }
    for (int n = 0; n < CT_MAX(s->plan->pools.count, s->trainer->loans.count); n++) {
        const ct_pool *pool = ct_scratch_pool(s->plan, n);
        scratch += (uint64_t)CT_MAX(ct_scratch_need(s->trainer, n), pool ? pool->bytes : 0);
    }
    return (demand){variable_bytes(s) + constants + scratch + CLEAT_STEPS_IN_FLIGHT * ports,
                    own.largest_buffer};
}

static bool is_met(const survey *s, demand wanted, double share) {
    const cleat_context *context = s->trainer->context;
    uint64_t memory = context->device.info.global_memory;
    return wanted.largest_buffer <= context->max_buffer_size &&
           (!memory || (double)wanted.total <= share * (double)memory);
}

// ---- Another batch ----

static bool has_batch(const survey *s, int port) {
    const cleat_shape *shape = &ct_port_at(s->graph, port)->desc.shape;
    return port < s->plan->port_count && shape->rank > 0 && shape->dims[0] == s->batch;
}

static int operand_at(const ct_step *step, int argument) {
    return step->arguments[argument].kind == CT_BUFFER ? step->arguments[argument].block : 0;
}

static const ct_layer *layer_of(const survey *s, const ct_step *step) {
    return &s->plan->layers.items[step->layer];
}

// What is made from the batch follows it, but for the gradients of weights, and the terms of those.
static void find_followers(survey *s) {
    const ct_schedule *schedule = &s->plan->schedule;
    const ct_block *blocks = schedule->blocks.items;
    const ct_step *steps = schedule->steps.items;
    bool *follows = s->follows;
    for (int i = 1; i < schedule->blocks.count; i++)
        follows[i] = blocks[i].kind == CT_EXTERNAL && has_batch(s, blocks[i].external);
    for (const ct_step *step = steps; step < steps + schedule->steps.count; step++) {
        int output = layer_of(s, step)->output.block;
        for (int i = 0; i < step->argument_count; i++)
            follows[output] |= follows[operand_at(step, i)] && blocks[output].kind == CT_SCRATCH &&
                               blocks[output].elements % s->batch == 0;
    }
    for (int index = schedule->steps.count - 1; index >= 0; index--) {
        const ct_layer *layer = layer_of(s, &steps[index]);
        int64_t size = blocks[layer->output.block].elements;
        follows[layer->output.block] &= steps[index].source != &ct_update_source;
        if (follows[layer->output.block] || layer->info.flops > (double)size)
            continue;
        for (int i = 0; i < steps[index].argument_count; i++) {
            int operand = operand_at(&steps[index], i);
            follows[operand] &= blocks[operand].elements != size;
        }
    }
}

static bool is_workspace(const survey *s, int index) {
    const ct_block *block = &s->plan->schedule.blocks.items[index];
    return block->kind == CT_SCRATCH && block->first_layer >= 0 &&
           block->first_layer == block->last_layer &&
           s->plan->layers.items[block->first_layer].output.block != index;
}

// A layer's workspace may follow the batch, or be a few times the size of one of its operands.
static void resize_workspaces(const survey *s, int64_t *largest_operands) {
    enum { FEW = 4 };
    const ct_schedule *schedule = &s->plan->schedule;
    ct_block *blocks = schedule->blocks.items;
    memset(largest_operands, 0, (size_t)s->plan->layers.count * sizeof *largest_operands);
    for (int index = 0; index < schedule->steps.count; index++) {
        const ct_step *step = &schedule->steps.items[index];
        for (int i = 0; i < step->argument_count; i++)
            if (!is_workspace(s, operand_at(step, i)))
                largest_operands[step->layer] =
                    CT_MAX(largest_operands[step->layer], blocks[operand_at(step, i)].elements);
    }
    for (int i = 1; i < schedule->blocks.count; i++) {
        if (!is_workspace(s, i))
            continue;
        uint64_t most = schedule->target.max_buffer_size / cleat_dtype_size(blocks[i].type.dtype);
        int64_t bound = CT_MIN(FEW * largest_operands[blocks[i].first_layer], s->elements[i]);
        blocks[i].elements = CT_MAX(blocks[i].elements, (int64_t)CT_MIN((uint64_t)bound, most));
    }
}

static bool would_fit(const survey *s, int batch, int64_t *largest_operands) {
    cleat_plan *plan = s->plan;
    for (int i = 1; i < plan->schedule.blocks.count; i++)
        if (s->follows[i] || is_workspace(s, i))
            plan->schedule.blocks.items[i].elements =
                (s->elements[i] * batch + s->batch - 1) / s->batch;
    resize_workspaces(s, largest_operands);
    for (int i = 0; i < plan->port_count; i++)
        if (has_batch(s, i))
            plan->ports[i].desc.shape.dims[0] = batch;
    plan->pools.count = 0;
    return ct_place_blocks(plan) == CLEAT_OK && is_met(s, demand_of(s), USABLE_SHARE);
}

// Gives 0 if there is none.
static cleat_status find_batch(survey *s, int *found) {
    const ct_schedule *schedule = &s->plan->schedule;
    s->elements = CT_NEW(&s->arena, int64_t, schedule->blocks.count);
    s->follows = CT_NEW(&s->arena, bool, schedule->blocks.count);
    int64_t *largest_operands = CT_NEW(&s->arena, int64_t, s->plan->layers.count);
    if (!s->elements || !s->follows || !largest_operands)
        return CT_NO_MEMORY();
    for (int i = 0; i < schedule->blocks.count; i++)
        s->elements[i] = schedule->blocks.items[i].elements;
    find_followers(s);
    for (int too_many = s->batch; too_many - *found > 1;) {
        int middle = *found + (too_many - *found) / 2;
        *(would_fit(s, middle, largest_operands) ? found : &too_many) = middle;
    }
    return CLEAT_OK;
}

static cleat_status refuse(survey *s, demand wanted) {
    const cleat_context *context = s->trainer->context;
    const cleat_tensor_desc *first = cleat_plan_input(s->plan, 0);
    s->batch = first && first->shape.rank > 0 ? first->shape.dims[0] : 0;
    int found = 0;
    if (s->batch > 1)
        CT_TRY(find_batch(s, &found));
    char remedy[96] = "use a smaller model or smaller inputs, since no batch is sure to fit";
    if (found)
        snprintf(remedy, sizeof remedy, "a batch of %d is too large, and one of %d fits", s->batch,
                 found);
    bool in_total = wanted.largest_buffer <= context->max_buffer_size;
    return CT_FAIL(CLEAT_ERROR_DEVICE_MEMORY, "the step needs %llu bytes%s, but %s %s %llu: %s",
                   (unsigned long long)(in_total ? wanted.total : wanted.largest_buffer),
                   in_total ? "" : " in one buffer", context->device.info.name,
                   in_total ? "has" : "allows",
                   (unsigned long long)(in_total ? context->device.info.global_memory
                                                 : context->max_buffer_size),
                   remedy);
}

// Its blocks are as large as they come, whatever one buffer holds.
static cleat_status plan_without_limit(survey *s, const ct_target *target, demand *wanted) {
    ct_target boundless = *target;
    boundless.max_buffer_size = UINT64_MAX;
    CT_TRY(ct_plan_create(NULL, &boundless, s->graph, &s->plan));
    ct_schedule *schedule = &s->plan->schedule;
    schedule->target = *target;
    *wanted = (demand){demand_of(s).total, 0};
    for (int i = 1; i < schedule->blocks.count; i++)
        if (schedule->blocks.items[i].first_layer >= 0)
            wanted->largest_buffer = CT_MAX(wanted->largest_buffer,
                                            (uint64_t)ct_block_bytes(&schedule->blocks.items[i]));
    return CLEAT_OK;
}

cleat_status ct_check_fit(const cleat_trainer *trainer, const ct_target *target,
                          const cleat_graph *graph) {
    survey s = {.trainer = trainer, .graph = graph};
    demand wanted = {0};
    cleat_status status = ct_plan_create(NULL, target, graph, &s.plan);
    if (status == CLEAT_OK)
        wanted = demand_of(&s);
    else if (status == CLEAT_ERROR_DEVICE_MEMORY)
        status = plan_without_limit(&s, target, &wanted);
    if (status == CLEAT_OK && !is_met(&s, wanted, 1))
        status = refuse(&s, wanted);
    cleat_plan_destroy(s.plan);
    ct_arena_free(&s.arena);
    return status;
}
