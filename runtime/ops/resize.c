// Bilinear and nearest-neighbour resizing, and its gradient.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/reverse.h"
#include "ops/window.h"

#include <math.h>

// As kernels/resize.cl has it for one axis.
typedef struct sampling {
    float scale, shift_in, shift_out;
} sampling;

static sampling sampling_of(const ct_problem *problem, int axis) {
    enum { UNIT = 1024 };
    const ct_operation *operation = problem->operation;
    int gap = operation->as.resize.align_corners && problem->output.shape.dims[axis] > 1;
    int from = problem->inputs->shape.dims[axis] - gap, to = problem->output.shape.dims[axis] - gap;
    float shift = operation->as.resize.half_pixel_centers ? 0.5f : 0;
    if (operation->as.resize.fixed_point) {
        int64_t step = ((int64_t)UNIT * from + to / 2) / to, half_step = step / 2;
        return (sampling){(float)step / UNIT, 0, shift != 0 ? (float)half_step / UNIT - shift : 0};
    }
    float rounding = operation->as.resize.align_corners ? 0.5f : 0;
    return (sampling){(float)from / (float)to, shift,
                      operation->as.resize.nearest ? rounding : -shift};
}

static void emit(ct_schedule *schedule, const ct_problem *given, const ct_tile *tile) {
    ct_view source;
    const ct_problem resize = ct_without_shared_scale(given, &source), *problem = &resize;
    const int *input = problem->inputs->shape.dims, *output = problem->output.shape.dims;
    sampling rows = sampling_of(problem, CT_HEIGHT), columns = sampling_of(problem, CT_WIDTH);

    ct_step *step = ct_add_typed_step(schedule, &ct_resize_source, tile->vector, problem);
    ct_define_aligned(step, tile->vector, ct_channels_aligned(problem));
    ct_define(step, "NEAREST", problem->operation->as.resize.nearest);
    ct_pass_grid(schedule, step, ct_divide_up(output[CT_CHANNELS], tile->vector), output[CT_WIDTH],
                 output[CT_BATCH] * output[CT_HEIGHT], 16.0 * tile->vector);
    ct_pass_input(step, "input", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, input[CT_HEIGHT], input[CT_WIDTH], output[CT_HEIGHT], output[CT_WIDTH]);
    CT_PASS_FLOATS(step, rows.scale, columns.scale);
    CT_PASS_FLOATS(step, rows.shift_in, rows.shift_out, columns.shift_in, columns.shift_out);
    CT_PASS_INTS(step, output[CT_CHANNELS]);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_resize_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    CT_TRY(ct_check_image(inputs[0]));
    if ((unsigned)desc.interpolation > CLEAT_NEAREST)
        return CT_INVALID("%d is not a cleat_interpolation", (int)desc.interpolation);
    if (desc.size[0] < 1 || desc.size[1] < 1)
        return CT_INVALID("the new size is %d by %d, but both must be at least 1", desc.size[0],
                          desc.size[1]);
    if (desc.interpolation == CLEAT_BILINEAR && desc.align_corners && desc.half_pixel_centers)
        return CT_INVALID("a bilinear resize takes align_corners or half_pixel_centers, not both");
    operation->as.resize.nearest = desc.interpolation == CLEAT_NEAREST;
    operation->as.resize.align_corners = desc.align_corners;
    operation->as.resize.half_pixel_centers = desc.half_pixel_centers;
    operation->as.resize.fixed_point = desc.fixed_point && desc.interpolation == CLEAT_BILINEAR;
    *output = *inputs[0];
    output->dims[CT_HEIGHT] = desc.size[0];
    output->dims[CT_WIDTH] = desc.size[1];
    return CLEAT_OK;
}

static cleat_status type(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output) {
    return operation->as.resize.nearest ? ct_keep_type(operation, inputs, input_count, output)
                                        : CLEAT_OK;
}

static const ct_variant variants[] = {{"vector", ct_propose_channel_vectors, emit},
                                      {"generic", NULL, emit}};

const ct_operator ct_resize_op = {
    .name = "resize", .prepare = prepare, .variants = variants, .type = type, .converts = true};

// ---- The gradient ----

enum { BEFORE, FROM, END, SPAN = 4 };

// Fills one axis of the tables of kernels/resize_gradient.cl, which start as zeros.
static void list_samples(const ct_problem *forward, int axis, int32_t (*spans)[SPAN],
                         float *shares) {
    sampling s = sampling_of(forward, axis);
    int pixels = forward->inputs->shape.dims[axis];
    bool nearest = forward->operation->as.resize.nearest;
    for (int i = 0; i < forward->output.shape.dims[axis]; i++) {
        // Each step is rounded as the kernel's is.
        volatile float shifted = (float)i + s.shift_in, scaled = shifted * s.scale;
        volatile float position = scaled + s.shift_out;
        double inside = fmin(fmax(position, 0), pixels - 1), below = floor(inside);
        shares[i] = nearest ? 0 : (float)(inside - below);
        spans[(int)below][END] = i + 1;
    }
    for (int pixel = 1; pixel < pixels; pixel++) {
        spans[pixel][FROM] = spans[pixel - 1][END];
        spans[pixel][BEFORE] = spans[nearest ? pixel : pixel - 1][FROM];
        spans[pixel][END] = CT_MAX(spans[pixel][END], spans[pixel][FROM]);
    }
}

static void emit_gradient(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_problem forward = {problem->operation, &problem->output, 1, *problem->inputs};
    const int *image = problem->output.shape.dims, *gradient = problem->inputs->shape.dims;
    ct_view spans, shares;
    int32_t(*span_data)[SPAN] =
        ct_add_constant(schedule, CT_PLAIN(CLEAT_INT32),
                        &CLEAT_SHAPE(image[CT_HEIGHT] + image[CT_WIDTH], SPAN), &spans);
    float *share_data =
        ct_add_constant(schedule, CT_PLAIN(CLEAT_FLOAT32),
                        &CLEAT_SHAPE(gradient[CT_HEIGHT] + gradient[CT_WIDTH]), &shares);
    if (span_data && share_data) {
        list_samples(&forward, CT_HEIGHT, span_data, share_data);
        list_samples(&forward, CT_WIDTH, span_data + image[CT_HEIGHT],
                     share_data + gradient[CT_HEIGHT]);
    }
    double samples =
        (double)ct_elements(&problem->inputs->shape) / ct_elements(&problem->output.shape);

    ct_step *step = ct_add_step(schedule, &ct_resize_gradient_source, tile->vector);
    ct_define_aligned(step, tile->vector, ct_channels_aligned(problem));
    ct_pass_grid(schedule, step, ct_divide_up(image[CT_CHANNELS], tile->vector), image[CT_WIDTH],
                 image[CT_BATCH] * image[CT_HEIGHT], 16.0 * tile->vector * (samples + 1));
    ct_pass_input(step, "gradient", problem->inputs);
    ct_pass_output(step, "output", &problem->output);
    ct_pass_tensor(step, "spans", &spans, CT_FLAT);
    ct_pass_tensor(step, "shares", &shares, CT_FLAT);
    CT_PASS_INTS(step, image[CT_HEIGHT], image[CT_WIDTH], gradient[CT_HEIGHT], gradient[CT_WIDTH]);
    CT_PASS_INTS(step, image[CT_CHANNELS]);
}

// The tables must be tensors too.
static cleat_status prepare_gradient(const void *given, const cleat_shape *const *inputs,
                                     int input_count, ct_operation *operation,
                                     cleat_shape *output) {
    enum { LONGEST_SIDE = CT_MAX_ELEMENTS / (4 * SPAN) };
    CT_TRY(ct_prepare_reverse(given, inputs, input_count, operation, output));
    for (int axis = CT_HEIGHT; axis <= CT_WIDTH; axis++)
        if (CT_MAX(output->dims[axis], inputs[0]->dims[axis]) > LONGEST_SIDE)
            return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                           "a side is longer than %d pixels: split the image", LONGEST_SIDE);
    return CLEAT_OK;
}

static const ct_variant gradient_variants[] = {
    {"vector", ct_propose_channel_vectors, emit_gradient}, {"generic", NULL, emit_gradient}};

const ct_operator ct_resize_gradient_op = {
    .name = "resize_gradient", .prepare = prepare_gradient, .variants = gradient_variants};
