#include "formats/tflite/int16_functions.h"

#include "base/shape.h"
#include "formats/tflite/step.h"

#include <math.h>

enum { LEVELS = 1 << 16, ONE = 1 << 15 };

// Each fills in the results for the elements from INT16_MIN up.
typedef void tabulator(int code, const ct_tflite_step *step, int16_t *table);

static int16_t saturated(double level) {
    return (int16_t)fmin(fmax(level, INT16_MIN), INT16_MAX);
}

// ---- Straight pieces ----

enum { PIECES = 512, PIECE_LENGTH = LEVELS / PIECES };

typedef struct curve {
    double (*at)(double x);
    double first, last; // The arguments for the least element and the greatest.
    double output_scale;
    bool single; // TFLite works in float32, which decides ties: equal scales make one of each knot.
} curve;

static double held(const curve *function, double number) {
    return function->single ? (float)number : number;
}

// At the start of a piece, or half-way along it. A function that has no value there saturates.
static double level_at(const curve *function, int piece, bool middle) {
    double length = held(function, function->last - function->first) / PIECES;
    double x = held(function, function->first + held(function, piece * length));
    double y = held(function, function->at(held(function, x + middle * length / 2)));
    double span = held(function, held(function, function->output_scale * INT16_MAX) -
                                     function->output_scale * INT16_MIN);
    if (isinf(y))
        y = function->output_scale * (y < 0 ? INT16_MIN : INT16_MAX);
    return held(function, y * held(function, LEVELS / span));
}

// The start of a piece, which is moved by half the error at its middle.
static int knot(const curve *function, int piece) {
    double start = round(level_at(function, piece, false));
    if (piece == PIECES)
        return saturated(start);
    double error = round(held(function, start + level_at(function, piece + 1, false)) / 2) -
                   round(level_at(function, piece, true));
    return saturated(start - round(error / 2));
}

static void interpolate(const curve *function, int16_t *table) {
    for (int piece = 0; piece < PIECES; piece++) {
        int start = knot(function, piece), rise = knot(function, piece + 1) - start;
        for (int i = 0; i < PIECE_LENGTH; i++)
            *table++ = saturated(start + floor((double)rise * i / PIECE_LENGTH + 0.5));
    }
}

static double logarithm(double x) {
    return x > 0 ? log(x) : -INFINITY;
}

static double inverse_root(double x) {
    return x > 0 ? 1 / sqrt(x) : INFINITY;
}

static double gelu(double x) {
    return x * erfc(-x / sqrt(2)) / 2;
}

static double approximate_gelu(double x) {
    static const double root_of_two_over_pi = 0.7978845608028654;
    return x * (1 + tanh(root_of_two_over_pi * (x + 0.044715 * x * x * x))) / 2;
}

static void tabulate_curve(int code, const ct_tflite_step *step, int16_t *table) {
    float scale = step->tensors[0]->scale;
    curve function = {exp, INT16_MIN * scale, INT16_MAX * scale, step->results[0]->scale, true};
    if (code == CT_TFLITE_GELU)
        function.at = step->options->approximate ? approximate_gelu : gelu;
    else if (code != CT_TFLITE_EXP)
        function.at = code == CT_TFLITE_LOG ? logarithm : inverse_root;
    interpolate(&function, table);
}

// ---- The logistic function and tanh ----

enum { KNOTS_PER_UNIT = 24, LAST_KNOT = 255 };

static double logistic_at(double knots) {
    return LEVELS / (1 + exp(-knots / KNOTS_PER_UNIT));
}

static double logistic_knot(double index) {
    if (index >= LAST_KNOT)
        return LEVELS - 1;
    double sag = logistic_at(index + 0.5) - (logistic_at(index) + logistic_at(index + 1)) / 2;
    return round(logistic_at(index) + sag / 2);
}

// Both come of one set of knots, since tanh(x) is 2 * logistic(2 * x) - 1. The argument counts in
// 512ths of the knots' distance for the one and 256ths for the other, so it is the same number.
static void tabulate_sigmoid(int code, const ct_tflite_step *step, int16_t *table) {
    bool is_tanh = code == CT_TFLITE_TANH;
    double factor = step->tensors[0]->scale * KNOTS_PER_UNIT * 512.0, divisor = 1;
    for (int shift = 0; shift <= 30 && factor * divisor <= INT16_MAX / 2.0; shift++)
        divisor *= 2;
    factor = floor(factor * divisor) / divisor;
    for (int i = 0; i < LEVELS; i++) {
        double argument = floor((i + INT16_MIN) * factor + 0.5);
        double knots = fabs(argument) / (is_tanh ? 256 : 512), index = floor(knots);
        double start = logistic_knot(index);
        double y = start + (knots - index) * (logistic_knot(index + 1) - start);
        if (index >= LAST_KNOT && !is_tanh)
            y = LEVELS - 2;
        double above_middle = copysign(floor((y - ONE) / (is_tanh ? 1 : 2) + 0.5), argument);
        table[i] = saturated(is_tanh ? above_middle : above_middle + ONE / 2.0);
    }
}

// ---- Roundings ----

static void tabulate_root(int code, const ct_tflite_step *step, int16_t *table) {
    (void)code;
    for (int i = -INT16_MIN; i < LEVELS; i++)
        table[i] = saturated(sqrtf(step->tensors[0]->scale * (float)(i + INT16_MIN)) /
                             step->results[0]->scale);
}

static void tabulate_leaky_relu(int code, const ct_tflite_step *step, int16_t *table) {
    (void)code;
    float from = step->tensors[0]->scale, to = step->results[0]->scale;
    for (int i = 0; i < LEVELS; i++) {
        int level = i + INT16_MIN;
        float factor = level < 0 ? from * step->options->alpha / to : from / to;
        table[i] = saturated(copysign(1, factor) * ct_tflite_rescaled(level, fabsf(factor)));
    }
}

// ---- Softmax ----

static double reciprocal_of_one_plus(double x) {
    return 1 / (1 + x);
}

// Entry i is for an element i below the row's largest.
static void tabulate_exponentials(const ct_tflite_step *step, int16_t *scratch, int16_t *table) {
    enum { REACH = 10 };
    interpolate(&(curve){exp, -REACH, 0, 2.0 / (LEVELS - 1), false}, scratch);
    double factor = step->tensors[0]->scale * step->options->beta * (LEVELS - 1.0) / REACH;
    for (int i = 0; i < LEVELS; i++)
        table[i] = scratch[(int)fmax(LEVELS - 1 + ct_tflite_rescaled(-i, factor), 0)];
}

static cleat_status look_up_integers(const ct_tflite_step *step, const int16_t *table,
                                     cleat_value *value) {
    CT_TRY(ct_tflite_look_up(step,
                             &CLEAT_TENSOR(.name = step->name, .dtype = CLEAT_INT16,
                                           .shape = CLEAT_SHAPE(LEVELS), .data = table),
                             value));
    return ct_tflite_convert(step, CLEAT_INT32, value);
}

static cleat_status reduce_rows(const ct_tflite_step *step, cleat_reduction reduction,
                                cleat_value value, cleat_value *result) {
    cleat_reduce_desc desc =
        CLEAT_REDUCE(.name = step->name, .reduction = reduction, .keep_dims = true);
    desc.axes[ct_tflite_value_shape(step, value).rank - 1] = true;
    return cleat_graph_reduce(step->graph, &desc, value, result);
}

// Writes each row's sum as power * (1 + fraction / 65536), where the power is one of 2.
static cleat_status split_sums(const ct_tflite_step *step, cleat_value sums, cleat_value *power,
                               cleat_value *fraction) {
    enum { TOP_BIT = 30, SPARE_BITS = TOP_BIT - 16 };
    int32_t powers[TOP_BIT + 1];
    for (int i = 0; i <= TOP_BIT; i++)
        powers[i] = 1 << i;
    cleat_value all, fits, top;
    CT_TRY(cleat_graph_constant(
        step->graph,
        &CLEAT_TENSOR(.dtype = CLEAT_INT32, .shape = CLEAT_SHAPE(TOP_BIT + 1), .data = powers),
        &all));
    CT_TRY(ct_tflite_combine(step, CLEAT_DIVIDE, sums, all, &fits));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_MINIMUM, 1, &fits));
    CT_TRY(ct_tflite_combine(step, CLEAT_MULTIPLY, fits, all, &fits));
    CT_TRY(reduce_rows(step, CLEAT_REDUCE_MAX, fits, power));
    CT_TRY(ct_tflite_sequence(step, CLEAT_INT32, 1 << TOP_BIT, 0, 1, &top));
    CT_TRY(ct_tflite_combine(step, CLEAT_DIVIDE, top, *power, fraction));
    CT_TRY(ct_tflite_combine(step, CLEAT_MULTIPLY, sums, *fraction, fraction));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_ADD, (1 << (SPARE_BITS - 1)) - (1 << TOP_BIT),
                                  fraction));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_DIVIDE, 1 << SPARE_BITS, fraction));
    return ct_tflite_combine_with(step, CLEAT_MINIMUM, LEVELS - 1, fraction);
}

static cleat_status softmax(const ct_tflite_step *step, int16_t *exponentials) {
    int16_t *reciprocals = CT_NEW(step->arena, int16_t, LEVELS);
    if (!reciprocals)
        return CT_NO_MEMORY();
    tabulate_exponentials(step, reciprocals, exponentials);
    interpolate(&(curve){reciprocal_of_one_plus, 0, 1, 2.0 / (LEVELS - 1), false}, reciprocals);

    cleat_value x = step->inputs[0], row, power;
    CT_TRY(ct_tflite_reinterpret(step, (cleat_quantisation){0}, &x));
    CT_TRY(ct_tflite_convert(step, CLEAT_INT32, &x));
    CT_TRY(reduce_rows(step, CLEAT_REDUCE_MAX, x, &row));
    CT_TRY(ct_tflite_combine(step, CLEAT_SUBTRACT, row, x, &x));
    CT_TRY(look_up_integers(step, exponentials, &x));
    CT_TRY(reduce_rows(step, CLEAT_REDUCE_SUM, x, &row));
    CT_TRY(split_sums(step, row, &power, &row));
    CT_TRY(look_up_integers(step, reciprocals, &row));
    CT_TRY(ct_tflite_combine(step, CLEAT_MULTIPLY, x, row, &x));
    row = power;
    CT_TRY(ct_tflite_combine_with(step, CLEAT_DIVIDE, 2, &row));
    CT_TRY(ct_tflite_combine(step, CLEAT_ADD, x, row, &x));
    CT_TRY(ct_tflite_combine(step, CLEAT_DIVIDE, x, power, &x));
    CT_TRY(ct_tflite_combine_with(step, CLEAT_MINIMUM, INT16_MAX, &x));
    CT_TRY(ct_tflite_convert(step, CLEAT_INT16, &x));
    step->outputs[0] = x;
    return ct_tflite_reinterpret(step, (cleat_quantisation){.scale = 1.0F / ONE}, step->outputs);
}

// ---- The choice ----

static tabulator *find_tabulator(int code) {
    switch (code) {
    case CT_TFLITE_EXP:
    case CT_TFLITE_GELU:
    case CT_TFLITE_LOG:
    case CT_TFLITE_RSQRT:
        return tabulate_curve;
    case CT_TFLITE_LOGISTIC:
    case CT_TFLITE_TANH:
        return tabulate_sigmoid;
    case CT_TFLITE_SQRT:
        return tabulate_root;
    case CT_TFLITE_LEAKY_RELU:
        return tabulate_leaky_relu;
    default:
        return NULL;
    }
}

// TFLite takes no other int16 tensors.
static bool is_symmetric_int16(const ct_tflite_tensor *tensor) {
    return ct_tflite_type_of(tensor) == CT_TFLITE_QUANTISED_INT16 && tensor->zero_point == 0;
}

bool ct_tflite_is_int16_function(int code, const ct_tflite_step *step) {
    if ((code != CT_TFLITE_SOFTMAX && !find_tabulator(code)) ||
        !is_symmetric_int16(step->tensors[0]) || !is_symmetric_int16(step->results[0]))
        return false;
    // The sum of a longer row could overflow.
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    return code != CT_TFLITE_SOFTMAX ||
           (shape.rank > 0 && ct_elements(&shape) > 0 && ct_row_length(&shape) <= LEVELS &&
            step->options->beta >= 0);
}

cleat_status ct_tflite_int16_function(int code, const ct_tflite_step *step) {
    int16_t *table = CT_NEW(step->arena, int16_t, LEVELS);
    if (!table)
        return CT_NO_MEMORY();
    if (code == CT_TFLITE_SOFTMAX)
        return softmax(step, table);
    tabulator *tabulate = find_tabulator(code);
    tabulate(code, step, table);
    float scale = tabulate == tabulate_sigmoid ? 1.0F / ONE : step->results[0]->scale;
    step->outputs[0] = step->inputs[0];
    CT_TRY(ct_tflite_count_from_least(step, step->outputs));
    return ct_tflite_look_up(step,
                             &CLEAT_TENSOR(.name = step->name, .dtype = CLEAT_INT16,
                                           .shape = CLEAT_SHAPE(LEVELS), .data = table,
                                           .quantisation = {.scale = scale}),
                             step->outputs);
}
