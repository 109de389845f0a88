#include "ops/epilogue.h"

#include "base/numbers.h"
#include "ops/activation.h"
#include "ops/rescale.h"

#include <math.h>

ct_view ct_unscaled(const ct_view *factor) {
    int zero_point = factor->type.quantisation.zero_point;
    ct_view shifted = *factor;
    shifted.type.quantisation =
        (cleat_quantisation){.scale = zero_point ? 1.0f : 0, .zero_point = zero_point};
    return shifted;
}

static bool is_constant(const ct_schedule *schedule, const ct_view *view) {
    return schedule->blocks.items[view->block].kind == CT_CONSTANT;
}

// NULL while only memory is being planned, and for an operand that is left out.
static const void *data_of(const ct_schedule *schedule, const ct_view *view) {
    return schedule->blocks.items[view->block].data;
}

// What one unit of a column's sum stands for.
static double unit_of_sum(const ct_problem *problem, int column) {
    return (double)ct_scale_of(problem->inputs[CT_INPUT].type, 0) *
           ct_scale_of(problem->inputs[CT_WEIGHTS].type, column);
}

// ---- Between 8-bit tensors ----

// The type that the product is rounded to.
static ct_type product_type(const ct_problem *problem) {
    const ct_operation *operation = problem->operation;
    return ct_is_quantised(operation->rounded) ? operation->rounded : problem->output.type;
}

// From a column's sum to steps of that type.
static double multiplier_of(const ct_problem *problem, int column) {
    return unit_of_sum(problem, column) / product_type(problem).quantisation.scale;
}

// A bias is stored in the units of the sum, but for a file's rounding of that scale.
static bool bias_is_in_units(const ct_problem *problem, int column) {
    double unit = unit_of_sum(problem, column);
    return fabs(ct_scale_of(problem->inputs[CT_BIAS].type, column) - unit) <= 1e-6 * unit;
}

// A multiplier of 1 or more first doubles the sum, as often as it takes.
static bool stays_in_32_bits(const ct_problem *problem, const int32_t *bias, int column) {
    int terms =
        ct_elements(&problem->inputs[CT_WEIGHTS].shape) / ct_row_length(&problem->output.shape);
    double largest = 255.0 * 255 * terms + (bias ? fabs((double)bias[column]) : 0);
    double multiplier = multiplier_of(problem, column);
    return multiplier < 1 || 2 * multiplier * fmax(largest, 1) < INT32_MAX;
}

static bool find_residual_sum(const ct_problem *problem, ct_byte_arithmetic *sum) {
    const ct_operation *operation = problem->operation;
    const ct_type types[] = {problem->output.type, operation->rounded,
                             problem->inputs[CT_RESIDUAL].type};
    return operation->late_residual.present && types[2].dtype == types[0].dtype &&
           ct_find_byte_arithmetic(CLEAT_ADD, &operation->late_residual.clamp, types, sum);
}

bool ct_can_requantise(const ct_problem *problem, const void *bias_data) {
    const ct_view *inputs = problem->inputs, *bias = &inputs[CT_BIAS];
    ct_byte_arithmetic sum;
    if (problem->operation->op != &ct_conv2d_op || !ct_is_quantised_byte(&inputs[CT_INPUT]) ||
        !ct_is_quantised_byte(&inputs[CT_WEIGHTS]) || !ct_is_quantised_byte(&problem->output) ||
        (inputs[CT_RESIDUAL].block && !find_residual_sum(problem, &sum)) ||
        inputs[CT_SLOPES].block || !ct_is_clamp(&problem->operation->activation))
        return false;
    if (bias->block && (bias->type.dtype != CLEAT_INT32 || bias->type.quantisation.zero_point != 0))
        return false;
    for (int i = 0; i < ct_row_length(&problem->output.shape); i++)
        if (!stays_in_32_bits(problem, bias_data, i) ||
            (bias->block && !bias_is_in_units(problem, i)))
            return false;
    return true;
}

static bool requantises(const ct_schedule *schedule, const ct_problem *problem) {
    const ct_view *bias = &problem->inputs[CT_BIAS];
    return (!bias->block || is_constant(schedule, bias)) &&
           ct_can_requantise(problem, data_of(schedule, bias));
}

// What follows the table's three rows, unless a look-up's bytes do.
typedef struct residual_numbers {
    ct_byte_arithmetic sum;
    int32_t columns, unused;
} residual_numbers;

static ct_view add_rescaling(ct_schedule *schedule, const ct_problem *problem, int stride) {
    const int32_t *bias = data_of(schedule, &problem->inputs[CT_BIAS]);
    residual_numbers residual = {.columns = ct_row_length(&problem->inputs[CT_RESIDUAL].shape)};
    const ct_view *lookup = &problem->inputs[CT_LOOKUP];
    size_t more = lookup->block ? (size_t)ct_elements(&lookup->shape) : sizeof residual;
    int last = 3 * stride, count = last + (int)(more / sizeof(int32_t));
    ct_view view;
    int32_t *table = ct_add_constant(schedule, CT_PLAIN(CLEAT_INT32), &CLEAT_SHAPE(count), &view);
    for (int i = 0; table && i < ct_row_length(&problem->output.shape); i++) {
        ct_rescaling rescaling = ct_rescaling_of(multiplier_of(problem, i));
        table[i] = bias ? bias[i] : 0;
        table[stride + i] = rescaling.multiplier;
        table[2 * stride + i] = rescaling.shift;
    }
    if (table && find_residual_sum(problem, &residual.sum))
        memcpy(table + last, &residual, more);
    else if (table && data_of(schedule, lookup))
        memcpy(table + last, data_of(schedule, lookup), more);
    return view;
}

static bool pass_requantising(ct_schedule *schedule, ct_step *step, const ct_problem *problem) {
    enum { LOOK_UP = -1 };
    int stride = (int)ct_round_up(ct_row_length(&problem->output.shape), 4), levels[2];
    ct_view output = problem->output, residual = problem->inputs[CT_RESIDUAL];
    ct_view rescaling = add_rescaling(schedule, problem, stride);
    ct_clamp_levels(&problem->operation->activation, product_type(problem), levels);
    ct_define(step, "REQUANTISE", 1);
    // Grouped convolutions seldom have either, so their programs are spared the code.
    bool looks_up = problem->inputs[CT_LOOKUP].block != 0;
    ct_define(step, "SECOND_STAGE",
              residual.block || looks_up || problem->operation->as.conv.groups == 1);
    if (!residual.block)
        residual = (ct_view){.block = output.block, .row_stride = looks_up ? LOOK_UP : 0};
    residual.type = output.type = CT_PLAIN(output.type.dtype);
    ct_pass_output(step, "output", &output);
    ct_pass_input(step, "residual", &residual);
    ct_pass_tensor(step, "rescaling", &rescaling, CT_FLAT);
    CT_PASS_INTS(step, product_type(problem).quantisation.zero_point, levels[0], levels[1], stride);
    return ct_is_aligned(&output) && ct_is_aligned(&residual);
}

// ---- In floats ----

// A constant becomes float32, so that its type costs no program.
static ct_view find_vector(ct_schedule *schedule, const ct_view *given, int columns) {
    if (!given->block)
        return ct_zeros(schedule, CT_PLAIN(CLEAT_FLOAT32), columns);
    if (!is_constant(schedule, given) || given->type.dtype == CLEAT_FLOAT32)
        return *given;
    const void *data = data_of(schedule, given);
    ct_view wide;
    float *reals = ct_add_constant(schedule, CT_PLAIN(CLEAT_FLOAT32), &given->shape, &wide);
    if (reals && data)
        ct_widen(given->type, &given->shape, data, reals);
    return wide;
}

static ct_view add_scales(ct_schedule *schedule, const ct_problem *problem, double alpha) {
    int columns = ct_row_length(&problem->output.shape);
    ct_view view;
    float *scales =
        ct_add_constant(schedule, CT_PLAIN(CLEAT_FLOAT32), &CLEAT_SHAPE(columns), &view);
    for (int i = 0; scales && i < columns; i++)
        scales[i] = (float)(alpha * unit_of_sum(problem, i));
    return view;
}

static bool pass_floating(ct_schedule *schedule, ct_step *step, const ct_problem *problem) {
    const ct_operation *operation = problem->operation;
    const ct_view *inputs = problem->inputs, *output = &problem->output;
    int columns = ct_row_length(&output->shape);
    bool is_gemm = operation->op == &ct_gemm_op, has_residual = inputs[CT_RESIDUAL].block != 0;
    double alpha = is_gemm ? operation->as.gemm.alpha : 1;
    ct_view bias = find_vector(schedule, &inputs[CT_BIAS], columns), slopes = bias;
    // Without one, it has the type that one would have, and so the same program.
    ct_view residual = has_residual ? inputs[CT_RESIDUAL] : *output;
    if (!has_residual)
        residual.type = ct_is_float(output->type) ? output->type : CT_PLAIN(CLEAT_FLOAT32);

    ct_pass_output(step, "output", output);
    ct_pass_input(step, "residual", &residual);
    ct_pass_tensor(step, "bias", &bias, CT_FLAT);
    if (inputs[CT_WEIGHTS].type.quantisation.channel_scales) {
        ct_view scales = add_scales(schedule, problem, alpha);
        ct_pass_tensor(step, "scales", &scales, CT_FLAT);
    }
    if (inputs[CT_SLOPES].block) {
        slopes = find_vector(schedule, &inputs[CT_SLOPES], columns);
        ct_pass_tensor(step, "slopes", &slopes, CT_FLAT);
    }
    CT_PASS_INTS(step, has_residual ? ct_row_length(&residual.shape) : 0);
    CT_PASS_FLOATS(step, (float)(alpha * unit_of_sum(problem, 0)),
                   is_gemm ? operation->as.gemm.beta : 1, operation->activation.parameters[0],
                   operation->activation.parameters[1]);
    ct_define(step, "SCALES", inputs[CT_WEIGHTS].type.quantisation.channel_scales != NULL);
    ct_define(step, "SLOPES", inputs[CT_SLOPES].block != 0);
    if (operation->late_residual.present)
        ct_define(step, "LATE_RESIDUAL", 1);
    ct_define_activation(step, &operation->activation);
    return ct_is_aligned(output) && ct_is_aligned(&residual) && ct_is_aligned(&bias) &&
           ct_is_aligned(&slopes);
}

void ct_pass_epilogue(ct_schedule *schedule, ct_step *step, const ct_problem *problem, int vector,
                      bool whole) {
    const ct_view *residual = &problem->inputs[CT_RESIDUAL];
    bool aligned = requantises(schedule, problem) ? pass_requantising(schedule, step, problem)
                                                  : pass_floating(schedule, step, problem);
    ct_define(step, "WHOLE",
              whole && (vector != 4 || aligned) &&
                  (!residual->block || ct_row_length(&residual->shape) % vector == 0));
}

// The last vector of odd channels is whole, but not aligned, and it may straddle the end of a short
// residual.
void ct_pass_overlapping_epilogue(ct_schedule *schedule, ct_step *step, const ct_problem *problem,
                                  int vector) {
    ct_pass_epilogue(schedule, step, problem, vector,
                     ct_row_length(&problem->output.shape) % vector == 0 ||
                         (vector != 4 && !problem->inputs[CT_RESIDUAL].block));
}
