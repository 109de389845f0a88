// Two-dimensional convolution.
#include "base/descriptor.h"
#include "ops/activation.h"
#include "ops/product.h"
#include "ops/window.h"

// Whether the input, as it stands, is the left matrix: each window is one pixel, or one whole
// image.
static bool find_plain_rows(const ct_problem *problem, ct_product *product) {
    const ct_window *window = product->window;
    const int *input = product->input.shape.dims, *output = problem->output.shape.dims;
    bool pixels = true, images = product->input.row_stride == product->tap_channels;
    for (int side = 0; side < 2; side++) {
        int from = input[CT_HEIGHT + side], to = output[CT_HEIGHT + side];
        bool unpadded = window->pad_before[side] == 0;
        pixels = pixels && unpadded && window->size[side] == 1 && from == to &&
                 (window->stride[side] == 1 || to == 1);
        images = images && unpadded && window->size[side] == from && to == 1 &&
                 window->dilation[side] == 1;
    }
    if (images && !pixels)
        product->input.row_stride = product->depth;
    return pixels || images;
}

ct_product ct_conv_product(const ct_problem *problem) {
    const ct_window *window = &problem->operation->as.conv.window;
    const ct_view *input = &problem->inputs[CT_INPUT];
    int groups = problem->operation->as.conv.groups;
    int filters = ct_row_length(&problem->output.shape), columns = filters / groups;
    int channels = ct_row_length(&input->shape) / groups;
    int depth = window->size[0] * window->size[1] * channels;
    bool filters_first = problem->operation->as.conv.layout == CLEAT_FILTER_OHWI;
    int column_stride = filters_first ? depth : 1;
    ct_product product = {
        .problem = problem,
        .batch = groups,
        .rows = ct_row_count(&problem->output.shape),
        .columns = columns,
        .depth = depth,
        .window = window,
        .tap_channels = channels,
        .input = *input,
        .input_step = groups > 1 ? channels : 0,
        .input_depth_stride = 1,
        .weights = {problem->inputs[CT_WEIGHTS], groups, depth, columns,
                    groups > 1 ? columns * column_stride : 0, filters_first ? 1 : filters,
                    column_stride},
        .column_step = columns,
    };
    // Depthwise convolutions keep their window, which their own kernel needs.
    if (channels > 1 && find_plain_rows(problem, &product)) {
        product.window = NULL;
        product.tap_channels = depth;
    }
    return product;
}

static cleat_status check_channels(int channels, int groups, int filter_channels, int filters) {
    if (groups < 1 || channels % groups != 0 || filters % groups != 0)
        return CT_INVALID("there are %d groups, but they must divide both the %d input channels "
                          "and the %d output channels",
                          groups, channels, filters);
    if (channels / groups == filter_channels)
        return CLEAT_OK;
    if (groups == 1)
        return CT_INVALID("the input has %d channels, but the filter expects %d", channels,
                          filter_channels);
    return CT_INVALID("the input has %d channels, %d in each of %d groups, but the filter expects "
                      "%d",
                      channels, channels / groups, groups, filter_channels);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_conv2d_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    const cleat_shape *input = inputs[CT_INPUT], *filter = inputs[CT_WEIGHTS];
    CT_TRY(ct_check_image(input));
    if ((unsigned)desc.filter_layout > CLEAT_FILTER_HWIO)
        return CT_INVALID("%d is not a cleat_filter_layout", (int)desc.filter_layout);
    bool filters_first = desc.filter_layout == CLEAT_FILTER_OHWI;
    if (filter->rank != 4)
        return CT_INVALID("the filter is %s, but it must have the four axes %s",
                          CT_SHAPE_TEXT(filter), filters_first ? "OHWI" : "HWIO");
    const int *taps = filter->dims + filters_first;
    int filters = filter->dims[filters_first ? 0 : 3];
    operation->as.conv.groups = desc.groups ? desc.groups : 1;
    operation->as.conv.layout = desc.filter_layout;
    CT_TRY(check_channels(input->dims[CT_CHANNELS], operation->as.conv.groups, taps[2], filters));
    CT_TRY(ct_check_bias(inputs[CT_BIAS], filters));

    ct_window *window = &operation->as.conv.window;
    *window = (ct_window){.size = {taps[0], taps[1]},
                          .stride = {desc.stride[0], desc.stride[1]},
                          .dilation = {desc.dilation[0], desc.dilation[1]}};
    *output = *input;
    output->dims[CT_CHANNELS] = filters;
    CT_TRY(ct_fit_window(window, desc.padding, desc.pad_before, desc.pad_after, input, output));
    return ct_read_activation(desc.activation, &desc.activation_params, &operation->activation);
}

static const ct_variant variants[] = {
    CT_VARIANT(depthwise),   CT_VARIANT(matvec),
    CT_VARIANT(first_layer), CT_VARIANT(dot_tile),
    CT_VARIANT(winograd),    CT_VARIANT(sub_group),
    CT_VARIANT(local_tile),  CT_VARIANT(register_tile),
    CT_VARIANT(clblast),     {"generic", NULL, ct_emit_generic_product},
};

static const char *const required[] = {"input", "filter", NULL};

const ct_operator ct_conv2d_op = {.name = "conv2d",
                                  .required_inputs = required,
                                  .prepare = prepare,
                                  .variants = variants,
                                  .flops = ct_product_flops,
                                  .converts = true};
