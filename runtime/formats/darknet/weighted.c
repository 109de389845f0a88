// The layers that have weights.
#include "formats/darknet/builder.h"
#include "graph/graph.h"

// Without a weights file, the constants have no data.
static cleat_status add_constant(ct_darknet_builder *builder, const cleat_shape *shape,
                                 const float *data, cleat_value *value) {
    *value = ct_graph_add_value(builder->graph, CT_FIXED, "", CT_PLAIN(CLEAT_FLOAT32), shape, data);
    return *value ? CLEAT_OK : CT_NO_MEMORY();
}

// `shape` is [outputs, height, width, channels], and for a connected layer is then flattened.
static cleat_status add_filter(ct_darknet_builder *builder, cleat_shape shape, bool connected,
                               cleat_value *weights, cleat_value *bias) {
    int normalised = 0;
    CT_TRY(ct_cfg_integer(builder->section, "batch_normalize", 0, &normalised));
    CT_TRY(ct_check_shape(&shape));
    ct_darknet_filter *filter = CT_APPEND(builder->arena, &builder->filters);
    if (!filter)
        return CT_NO_MEMORY();
    *filter = (ct_darknet_filter){.layer = builder->name,
                                  .outputs = shape.dims[0],
                                  .channels = shape.dims[CT_DEPTH],
                                  .taps = shape.dims[CT_ROWS] * shape.dims[CT_COLUMNS],
                                  .normalised = normalised != 0,
                                  .connected = connected};
    const ct_darknet_filter *known =
        builder->known ? &builder->known->items[builder->filters.count - 1] : filter;
    if (known->channels != filter->channels || known->taps != filter->taps)
        return CT_INVALID("its weights are for %d pixels of %d channels, but it is given %d of %d",
                          known->taps, known->channels, filter->taps, filter->channels);
    if (connected)
        shape = CLEAT_SHAPE(filter->outputs, filter->taps * filter->channels);
    CT_TRY(add_constant(builder, &shape, known->weights, weights));
    return add_constant(builder, &CLEAT_SHAPE(filter->outputs), known->bias, bias);
}

static cleat_status read_window(const ct_darknet_builder *builder, int *size,
                                cleat_conv2d_desc *desc) {
    int stride, dilation = 1, same = 0, padding = 0;
    CT_TRY(ct_cfg_integer(builder->section, "size", 1, size));
    CT_TRY(ct_darknet_strides(builder, &stride, desc->stride));
    CT_TRY(ct_cfg_integer(builder->section, "dilation", 1, &dilation));
    CT_TRY(ct_cfg_integer(builder->section, "pad", 0, &same));
    CT_TRY(ct_cfg_integer(builder->section, "padding", 0, &padding));
    padding = same ? *size / 2 : padding;
    dilation = *size == 1 ? 1 : dilation;
    // Darknet sizes the output as if there were no dilation.
    if (dilation > 1 && 2 * padding != *size - 1)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "dilation without an odd size and pad=1");
    if ((int64_t)padding * dilation > CT_MAX_ELEMENTS)
        return CT_INVALID("its padding is too large");
    for (int side = 0; side < 2; side++) {
        desc->dilation[side] = dilation;
        desc->pad_before[side] = desc->pad_after[side] = padding * dilation;
    }
    return CLEAT_OK;
}

cleat_status ct_darknet_convolutional(ct_darknet_builder *builder) {
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.name = builder->name, .padding = CLEAT_PAD_EXPLICIT, .groups = 1);
    int filters = 1, size = 1, channels = ct_darknet_shape(builder, builder->value).dims[CT_DEPTH];
    CT_TRY(ct_cfg_integer(builder->section, "filters", 1, &filters));
    CT_TRY(ct_cfg_integer(builder->section, "groups", 1, &desc.groups));
    CT_TRY(read_window(builder, &size, &desc));
    if (channels % desc.groups != 0 || filters % desc.groups != 0)
        return CT_INVALID("groups is %d, but it must divide both the %d channels of its input and "
                          "its %d filters",
                          desc.groups, channels, filters);
    cleat_value weights, bias;
    CT_TRY(add_filter(builder, CLEAT_SHAPE(filters, size, size, channels / desc.groups), false,
                      &weights, &bias));
    CT_TRY(
        cleat_graph_conv2d(builder->graph, &desc, builder->value, weights, bias, &builder->value));
    return ct_darknet_activate(builder, "logistic");
}

cleat_status ct_darknet_connected(ct_darknet_builder *builder) {
    cleat_shape shape = ct_darknet_shape(builder, builder->value);
    int batch = shape.dims[0], outputs = 1;
    CT_TRY(ct_cfg_integer(builder->section, "output", 1, &outputs));
    shape.dims[0] = outputs;
    cleat_value weights, bias;
    CT_TRY(add_filter(builder, shape, true, &weights, &bias));
    CT_TRY(ct_darknet_reshape(builder, CLEAT_SHAPE(batch, ct_product_of_dims(&shape, 1, 4))));
    CT_TRY(cleat_graph_gemm(builder->graph, &CLEAT_GEMM(.name = builder->name, .transpose_b = true),
                            builder->value, weights, CLEAT_NO_VALUE, bias, &builder->value));
    CT_TRY(ct_darknet_activate(builder, "logistic"));
    return ct_darknet_reshape(builder, CLEAT_SHAPE(batch, 1, 1, outputs));
}
