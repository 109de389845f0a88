// Bilinear and nearest-neighbour resizing.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/window.h"

static float scale_of(const ct_problem *problem, int axis) {
    int from = problem->inputs->shape.dims[axis], to = problem->output.shape.dims[axis];
    int gap = problem->operation->as.resize.align_corners && to > 1;
    return (float)(from - gap) / (float)(to - gap);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const int *input = problem->inputs->shape.dims, *output = problem->output.shape.dims;
    bool nearest = problem->operation->as.resize.nearest;
    float shift_in = problem->operation->as.resize.half_pixel_centers ? 0.5f : 0;
    float rounding = problem->operation->as.resize.align_corners ? 0.5f : 0;

    ct_step *step = ct_add_step(schedule, &ct_resize_source, tile->vector);
    ct_define_aligned(step, tile->vector, ct_channels_aligned(problem));
    ct_define(step, "NEAREST", nearest);
    ct_pass_grid(schedule, step, ct_divide_up(output[CT_CHANNELS], tile->vector), output[CT_WIDTH],
                 output[CT_BATCH] * output[CT_HEIGHT], 16.0 * tile->vector);
    ct_pass_view(step, problem->inputs);
    ct_pass_view(step, &problem->output);
    CT_PASS_INTS(step, input[CT_HEIGHT], input[CT_WIDTH], output[CT_HEIGHT], output[CT_WIDTH]);
    CT_PASS_FLOATS(step, scale_of(problem, CT_HEIGHT), scale_of(problem, CT_WIDTH));
    CT_PASS_FLOATS(step, shift_in, nearest ? rounding : -shift_in);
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
    *output = *inputs[0];
    output->dims[CT_HEIGHT] = desc.size[0];
    output->dims[CT_WIDTH] = desc.size[1];
    return CLEAT_OK;
}

static const ct_variant variants[] = {{"vector", ct_propose_channel_vectors, emit},
                                      {"generic", NULL, emit}};

const ct_operator ct_resize_op = {"resize", NULL, prepare, variants, NULL};
