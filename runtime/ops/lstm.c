#include "ops/lstm.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"
#include "ops/rounds.h"

// As in kernels/lstm.cl.
enum {
    START = 1,
    MULTIPLY = 2,
    UPDATE = 4,
    REVEAL = 8,
    PROJECT = 16,
    COUPLED = 32,
    NORMALISED = 64,
    PROJECTED = 128,
};

enum {
    CELL_WORK = 256, // A cell's functions, in multiply-adds.
    // Up to these sizes, sharing a step among compute units costs more in launches than it saves.
    RESIDENT_LANES = 256,
    RESIDENT_CPU_WORK = 1 << 19,
};

typedef struct layer {
    int batch, steps, cells, outputs;
    int depth; // Of the recurrent product.
    int features;
    bool time_major;
} layer;

static layer layer_of(const ct_problem *problem) {
    layer sizes;
    CT_GET_OWN(problem->operation, &sizes);
    return sizes;
}

// For one member of the batch.
static double step_work(const layer *sizes) {
    int projected = sizes->features & PROJECTED ? sizes->outputs : 0;
    return ((double)CT_GATES * sizes->depth + projected + CELL_WORK) * sizes->cells;
}

static double flops(const ct_problem *problem) {
    layer sizes = layer_of(problem);
    return 2 * step_work(&sizes) * sizes.batch * sizes.steps;
}

// ---- Launches ----

typedef struct launcher {
    ct_schedule *schedule;
    const ct_problem *problem;
    layer sizes;
    int vector, lanes;
    bool meeting; // A member's work-items are one work-group.
    ct_view work;
} launcher;

static launcher start_launcher(ct_schedule *schedule, const ct_problem *problem, int vector) {
    layer sizes = layer_of(problem);
    bool exact = !ct_is_float(problem->output.type);
    ct_view work =
        ct_add_scratch(schedule, CT_PLAIN(exact ? CLEAT_INT32 : CLEAT_FLOAT32),
                       &CLEAT_SHAPE(sizes.batch, (CT_GATES + 4) * sizes.cells + 2 * sizes.outputs));
    return (launcher){schedule, problem, sizes, vector, 1, false, work};
}

// What is left out borrows a tensor that is likely to have its type, so that one program serves.
static void pass_tensors(const launcher *with, ct_step *step) {
    const ct_view *inputs = with->problem->inputs;
    const ct_view *recurrent = &inputs[CT_LSTM_RECURRENT],
                  *projection = &inputs[CT_LSTM_PROJECTION];
    ct_view vectors = inputs[CT_LSTM_VECTORS];
    if (ct_row_count(&vectors.shape) == 1)
        vectors.row_stride = 0;
    if (!recurrent->block)
        recurrent = projection->block ? projection : &vectors;
    ct_pass_input(step, "products", &inputs[CT_LSTM_PRODUCTS]);
    ct_pass_input(step, "output", &inputs[CT_LSTM_OUTPUT]);
    ct_pass_input(step, "memory", &inputs[CT_LSTM_MEMORY]);
    ct_pass_input(step, "settings", &inputs[CT_LSTM_SETTINGS]);
    ct_pass_input(step, "vectors", &vectors);
    ct_pass_input(step, "recurrent", recurrent);
    ct_pass_input(step, "projection", projection->block ? projection : recurrent);
    ct_pass_input(step, "offsets", projection->block ? &inputs[CT_LSTM_OFFSETS] : &vectors);
    ct_pass_output(step, "work", &with->work);
    ct_pass_output(step, "result", &with->problem->output);
    if (ct_is_float(with->work.type))
        ct_define(step, "HYBRID", !ct_is_float(recurrent->type));
}

static void launch(const launcher *with, int first, int end, int phases) {
    const layer *sizes = &with->sizes;
    const ct_activation *activation = &with->problem->operation->activation;
    ct_step *step = ct_add_step(with->schedule, &ct_lstm_source, with->vector);
    ct_define(step, "MEETING", with->meeting);
    ct_define(step, "NORMALISES", (sizes->features & NORMALISED) != 0);
    ct_define(step, "TIGHT", ct_has_few_registers(&with->schedule->target));
    if (ct_is_float(with->work.type)) {
        ct_define_word(step, "ACTIVATION",
                       ct_is_clamp(activation) ? "clamped" : "hyperbolic_tangent");
        ct_define(step, "CURVED", 1);
    } else {
        ct_compute_exactly(step, false);
    }
    pass_tensors(with, step);
    CT_PASS_FLOATS(step, activation->parameters[0], activation->parameters[1]);
    CT_PASS_INTS(step, first, end, phases | sizes->features, with->lanes);
    CT_PASS_INTS(step, sizes->batch, sizes->cells, sizes->outputs, sizes->depth,
                 sizes->time_major ? 1 : sizes->steps, sizes->time_major ? sizes->batch : 1,
                 sizes->batch * sizes->steps, 0);
    step->item_count = (int64_t)sizes->batch * with->lanes;
    step->fixed_group = with->meeting;
    step->group_size = with->meeting ? with->lanes : with->schedule->target.family.group_size;
    step->work = step_work(sizes) * sizes->batch * (end - first);
}

// ---- Variants ----

// For a CPU. No row may be shorter.
static int vector_for(const ct_target *target, const layer *sizes) {
    return CT_MAX(ct_vector_widths(target, CT_MIN(sizes->cells, sizes->outputs)).widths[0], 1);
}

static void propose_resident(const ct_schedule *schedule, const ct_problem *problem,
                             ct_candidates *list) {
    const ct_target *target = &schedule->target;
    layer sizes = layer_of(problem);
    int widest = CT_MAX(sizes.cells, sizes.outputs);
    if (target->family.cpu) {
        int vector = vector_for(target, &sizes);
        if (step_work(&sizes) <= RESIDENT_CPU_WORK || sizes.batch >= target->compute_units)
            ct_offer(list, &(ct_tile){.vector = vector, .group_rows = 1}, 0, "v%d", vector);
    } else if (widest <= RESIDENT_LANES) {
        int lanes = (int)ct_round_up(widest, 32);
        for (int fewer = 1; fewer <= 2; fewer++)
            ct_offer(list, &(ct_tile){.vector = 1, .group_rows = lanes / fewer}, 0, "%d",
                     lanes / fewer);
    }
}

// A work-group takes each member of the batch through many steps.
static void emit_resident(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    launcher with = start_launcher(schedule, problem, tile->vector);
    with.lanes = tile->group_rows;
    with.meeting = with.lanes > 1;
    int steps = with.sizes.steps;
    int phases = MULTIPLY | UPDATE | REVEAL | (with.sizes.features & PROJECTED ? PROJECT : 0);
    int most = ct_rounds_per_launch(&schedule->target, with.lanes, step_work(&with.sizes), steps);
    for (int first = 0; first < steps; first += most)
        launch(&with, first, CT_MIN(first + most, steps), phases | (first == 0 ? START : 0));
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    layer sizes = layer_of(problem);
    int vector = vector_for(&schedule->target, &sizes);
    if (schedule->target.family.cpu)
        ct_offer(list, &(ct_tile){.vector = vector}, 0, "v%d", vector);
}

// Work-items are independent, so a launch ends wherever one must read what another wrote.
static void emit_spread(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    launcher with = start_launcher(schedule, problem, tile->vector);
    with.lanes = ct_divide_up(CT_MAX(with.sizes.cells, with.sizes.outputs), tile->vector);
    if (schedule->target.family.cpu)
        with.lanes = CT_MIN(with.lanes, 2 * schedule->target.compute_units);
    launch(&with, 0, 0, START);
    for (int time = 0; time < with.sizes.steps; time++) {
        if (with.sizes.features & NORMALISED) {
            launch(&with, time, time + 1, MULTIPLY);
            launch(&with, time, time + 1, UPDATE);
            launch(&with, time, time + 1, REVEAL);
        } else {
            launch(&with, time, time + 1, MULTIPLY | UPDATE | REVEAL);
        }
        if (with.sizes.features & PROJECTED)
            launch(&with, time, time + 1, PROJECT);
    }
}

// ---- Shapes ----

static cleat_status check_shapes(const cleat_shape *const *inputs, const layer *sizes) {
    int gates = CT_GATES * sizes->cells, batch = sizes->batch, steps = sizes->steps;
    const cleat_shape wanted[CT_LSTM_INPUTS] = {
        sizes->time_major ? CLEAT_SHAPE(steps, batch, gates) : CLEAT_SHAPE(batch, steps, gates),
        CLEAT_SHAPE(batch, sizes->outputs),
        CLEAT_SHAPE(batch, sizes->cells),
        CLEAT_SHAPE(sizeof(ct_lstm_settings) / sizeof(int32_t)),
        CLEAT_SHAPE(inputs[CT_LSTM_VECTORS]->dims[0] == 1 ? 1 : batch,
                    CT_LSTM_VECTOR_KINDS * gates),
        CLEAT_SHAPE(sizes->outputs, gates),
        CLEAT_SHAPE(sizes->cells, sizes->outputs),
        CLEAT_SHAPE(sizes->outputs),
    };
    for (int i = 0; i < CT_LSTM_INPUTS; i++)
        if (inputs[i] && !ct_same_shape(inputs[i], &wanted[i]))
            return CT_INVALID("operand %d is %s, but must be %s", i, CT_SHAPE_TEXT(inputs[i]),
                              CT_SHAPE_TEXT(&wanted[i]));
    if (inputs[CT_LSTM_PROJECTION] ? !inputs[CT_LSTM_OFFSETS] : sizes->outputs != sizes->cells)
        return CT_INVALID("%d cells need a projection, with its bias, to give %d outputs",
                          sizes->cells, sizes->outputs);
    return CLEAT_OK;
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    ct_lstm_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    const int *products = inputs[CT_LSTM_PRODUCTS]->dims;
    layer sizes = {.batch = products[desc.time_major],
                   .steps = products[!desc.time_major],
                   .cells = ct_row_length(inputs[CT_LSTM_MEMORY]),
                   .outputs = ct_row_length(inputs[CT_LSTM_OUTPUT]),
                   .features = (desc.coupled ? COUPLED : 0) | (desc.normalised ? NORMALISED : 0) |
                               (inputs[CT_LSTM_PROJECTION] ? PROJECTED : 0),
                   .time_major = desc.time_major};
    sizes.depth = inputs[CT_LSTM_RECURRENT] ? sizes.outputs : 0;
    if (sizes.steps > CT_LSTM_MAX_STEPS || CT_MAX(sizes.cells, sizes.outputs) > CT_LSTM_MAX_CELLS)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "more than %d steps or %d cells", CT_LSTM_MAX_STEPS,
                       CT_LSTM_MAX_CELLS);
    if (sizes.steps < 1 || sizes.cells < 1 || sizes.outputs < 1)
        return CT_INVALID("it needs at least one step, one cell and one output");
    CT_TRY(check_shapes(inputs, &sizes));
    int64_t results = sizes.batch * ((int64_t)sizes.steps * sizes.outputs + sizes.cells);
    if (CT_MAX(results, (int64_t)sizes.batch * 10 * CT_MAX(sizes.cells, sizes.outputs)) >
        CT_MAX_ELEMENTS)
        return CT_INVALID("a batch of %d is too large: use a smaller one", sizes.batch);
    if (desc.activation > CLEAT_CLAMP && desc.activation != CLEAT_TANH)
        return CT_INVALID("its activation must be tanh or a clamp");
    *output = CLEAT_SHAPE((int)results);
    CT_SET_OWN(operation, &sizes);
    return ct_read_activation(desc.activation, &desc.activation_params, &operation->activation);
}

static cleat_status type(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output) {
    (void)operation, (void)input_count;
    *output = CT_PLAIN(ct_is_float(inputs[CT_LSTM_PRODUCTS]) ? CLEAT_FLOAT32 : CLEAT_INT16);
    return CLEAT_OK;
}

static const ct_variant variants[] = {
    {"resident", propose_resident, emit_resident},
    {"vector", propose_vectors, emit_spread},
    {"generic", NULL, emit_spread},
};

static const char *const required[] = {"products", "output", "memory", "settings", "vectors", NULL};

const ct_operator ct_lstm_op = {.name = "lstm",
                                .required_inputs = required,
                                .prepare = prepare,
                                .variants = variants,
                                .flops = flops,
                                .type = type};
