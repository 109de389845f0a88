// A real row is transformed as half as many complex numbers, and its spectrum is then untangled
// from theirs. The columns of those spectra come last.
#include "ops/fourier.h"

#include "base/numbers.h"
#include "kernel_sources.h"

#include <math.h>

enum { BUTTERFLY_WORK = 48, NUMBER_WORK = 16 };

// Complex numbers as [outer, length, inner]. The view's row stride leads to the next number.
typedef struct series {
    ct_view view;
    int outer_stride;
} series;

typedef struct transform {
    ct_schedule *schedule;
    ct_view roots;
    ct_view spare[2]; // Launches write them in turn.
    int turn;
} transform;

static ct_view add_roots(ct_schedule *schedule, int count) {
    ct_view view;
    float *root = ct_add_constant(schedule, CT_PLAIN(CLEAT_FLOAT32), &CLEAT_SHAPE(count, 2), &view);
    for (int k = 0; root && k < count; k++) {
        double angle = -8 * atan(1) * k / count;
        *root++ = (float)cos(angle);
        *root++ = (float)sin(angle);
    }
    return view;
}

static ct_view next_spare(transform *with) {
    return with->spare[with->turn ^= 1];
}

// Leaves `numbers` transformed, in `last` or, if that is NULL, in a spare block.
static void transform_axis(transform *with, series *numbers, int outer, int length, int inner,
                           const ct_view *last) {
    for (int done = 1; done < length;) {
        int radix = length / done >= 4 ? 4 : 2, joined = done * radix;
        series result = {last && joined == length ? *last : next_spare(with), 0};
        result.outer_stride = length * inner * result.view.row_stride;
        ct_step *step = ct_add_step(with->schedule, &ct_fourier_pass_source, 1);
        ct_pass_grid(with->schedule, step, inner, length / radix, outer, BUTTERFLY_WORK);
        ct_pass_input(step, "input", &numbers->view);
        ct_pass_output(step, "output", &result.view);
        ct_pass_input(step, "roots", &with->roots);
        CT_PASS_INTS(step, radix, done, length / radix, with->roots.shape.dims[0] / joined);
        CT_PASS_INTS(step, numbers->outer_stride, result.outer_stride);
        *numbers = result;
        done = joined;
    }
}

static void emit_transform(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    (void)tile;
    const int *dims = problem->inputs->shape.dims;
    int height = dims[1], width = dims[2], rows = dims[0] * height, bins = width / 2 + 1;
    transform with = {.schedule = schedule, .roots = add_roots(schedule, CT_MAX(height, width))};
    for (int i = 0; i < 2; i++)
        with.spare[i] = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &problem->output.shape);

    series pairs = {*problem->inputs, problem->inputs->row_stride};
    pairs.view.row_stride = 2;
    transform_axis(&with, &pairs, rows, width / 2, 1, NULL);

    series spectra = {height == 1 ? problem->output : next_spare(&with), height * bins * 2};
    pairs.view.row_stride = pairs.outer_stride;
    ct_step *step = ct_add_step(schedule, &ct_fourier_real_source, 1);
    ct_pass_grid(schedule, step, bins, rows, 1, NUMBER_WORK);
    ct_pass_input(step, "input", &pairs.view);
    ct_pass_output(step, "output", &spectra.view);
    ct_pass_input(step, "roots", &with.roots);
    CT_PASS_INTS(step, CT_MAX(height / width, 1));

    transform_axis(&with, &spectra, dims[0], height, bins, &problem->output);
}

static double transform_flops(const ct_problem *problem) {
    const cleat_shape *input = &problem->inputs->shape;
    return 2.5 * ct_elements(input) * log2(ct_product_of_dims(input, 1, 3));
}

static cleat_status prepare_transform(const void *given, const cleat_shape *const *inputs,
                                      int input_count, ct_operation *operation,
                                      cleat_shape *output) {
    (void)given, (void)input_count, (void)operation;
    const int *dims = inputs[0]->dims;
    if (inputs[0]->rank != 3 || dims[1] != ct_power_of_two_below(dims[1]) || dims[2] < 2 ||
        dims[2] != ct_power_of_two_below(dims[2]) ||
        CT_MAX(dims[1], dims[2]) > CT_MAX_FOURIER_LENGTH)
        return CT_INVALID("the input is %s, but must be [batch, height, width], with powers of two "
                          "up to %d and a width of at least 2",
                          CT_SHAPE_TEXT(inputs[0]), CT_MAX_FOURIER_LENGTH);
    *output = CLEAT_SHAPE(dims[0], dims[1], dims[2] / 2 + 1, 2);
    return CLEAT_OK;
}

static const ct_variant transform_variants[] = {{"generic", NULL, emit_transform}};

const ct_operator ct_rfft2d_op = {.name = "rfft2d",
                                  .prepare = prepare_transform,
                                  .variants = transform_variants,
                                  .flops = transform_flops};

static void emit_magnitude(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    (void)tile;
    const cleat_shape *shape = &problem->output.shape;
    ct_step *step = ct_add_step(schedule, &ct_magnitude_source, 1);
    ct_pass_grid(schedule, step, ct_row_length(shape), ct_row_count(shape), 1, NUMBER_WORK);
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
}

static cleat_status prepare_magnitude(const void *given, const cleat_shape *const *inputs,
                                      int input_count, ct_operation *operation,
                                      cleat_shape *output) {
    (void)given, (void)input_count, (void)operation;
    if (ct_row_length(inputs[0]) != 2)
        return CT_INVALID("the input is %s, but its last axis must be 2", CT_SHAPE_TEXT(inputs[0]));
    *output = *inputs[0];
    output->dims[--output->rank] = 0;
    return CLEAT_OK;
}

static const ct_variant magnitude_variants[] = {{"generic", NULL, emit_magnitude}};

const ct_operator ct_magnitude_op = {.name = "magnitude",
                                     .prepare = prepare_magnitude,
                                     .variants = magnitude_variants,
                                     .converts = true};
