// The layers that have no weights, and read only the layer before them.
#include "base/numbers.h"
#include "formats/darknet/builder.h"

cleat_status ct_darknet_maxpool(ct_darknet_builder *builder) {
    cleat_pool2d_desc desc = CLEAT_POOL2D(.name = builder->name, .padding = CLEAT_PAD_EXPLICIT);
    int size;
    CT_TRY(ct_darknet_strides(builder, &size, desc.stride));
    CT_TRY(ct_cfg_integer(builder->section, "size", 1, &size));
    int padding = size - 1; // Of both sides together.
    CT_TRY(ct_cfg_integer(builder->section, "padding", 0, &padding));
    for (int side = 0; side < 2; side++) {
        desc.window[side] = size;
        desc.pad_before[side] = padding / 2;
        desc.pad_after[side] = padding - padding / 2;
    }
    return cleat_graph_pool2d(builder->graph, &desc, builder->value, &builder->value);
}

cleat_status ct_darknet_avgpool(ct_darknet_builder *builder) {
    return cleat_graph_pool2d(
        builder->graph,
        &CLEAT_POOL2D(.name = builder->name, .pooling = CLEAT_POOL_AVERAGE, .global = true),
        builder->value, &builder->value);
}

cleat_status ct_darknet_upsample(ct_darknet_builder *builder) {
    int stride = 2;
    float scale = 1;
    CT_TRY(ct_cfg_integer(builder->section, "stride", 1, &stride));
    CT_TRY(ct_cfg_real(builder->section, "scale", &scale));
    CT_TRY(ct_darknet_with_scalar(builder, CLEAT_MULTIPLY, scale));
    // Half-pixel centres keep every sample far from the edge of its pixel, whatever the rounding.
    cleat_resize_desc desc = CLEAT_RESIZE(.name = builder->name, .interpolation = CLEAT_NEAREST,
                                          .half_pixel_centers = true);
    for (int side = 0; side < 2; side++) {
        int64_t size =
            (int64_t)stride * ct_darknet_shape(builder, builder->value).dims[CT_ROWS + side];
        desc.size[side] = (int)CT_MIN(size, INT32_MAX);
    }
    return cleat_graph_resize(builder->graph, &desc, builder->value, &builder->value);
}

static cleat_status transpose(ct_darknet_builder *builder, cleat_transpose_desc desc) {
    desc.name = builder->name;
    return cleat_graph_transpose(builder->graph, &desc, builder->value, &builder->value);
}

// Darknet's own order is [batch, channels, height, width], which is the same for one pixel.
static cleat_status view_as_darknet(ct_darknet_builder *builder, cleat_shape shape) {
    cleat_shape image = ct_darknet_shape(builder, builder->value);
    if (image.dims[CT_ROWS] != 1 || image.dims[CT_COLUMNS] != 1)
        CT_TRY(transpose(builder, CLEAT_TRANSPOSE(.order = {0, 3, 1, 2})));
    return ct_darknet_reshape(builder, shape);
}

static cleat_status view_as_image(ct_darknet_builder *builder, cleat_shape image) {
    const int *dims = image.dims;
    if (dims[CT_ROWS] == 1 && dims[CT_COLUMNS] == 1)
        return ct_darknet_reshape(builder, image);
    CT_TRY(ct_darknet_reshape(
        builder, CLEAT_SHAPE(dims[0], dims[CT_DEPTH], dims[CT_ROWS], dims[CT_COLUMNS])));
    return transpose(builder, CLEAT_TRANSPOSE(.order = {0, 2, 3, 1}));
}

// YOLOv2's is no space-to-depth. It takes its input's memory for a larger image with fewer
// channels, and the trained weights depend on that.
cleat_status ct_darknet_reorg(ct_darknet_builder *builder) {
    cleat_shape shape = ct_darknet_shape(builder, builder->value);
    int batch = shape.dims[0], rows = shape.dims[CT_ROWS], columns = shape.dims[CT_COLUMNS];
    int channels = shape.dims[CT_DEPTH], stride = 1;
    CT_TRY(ct_cfg_integer(builder->section, "stride", 1, &stride));
    if (ct_elements(&shape) == 0 || rows % stride != 0 || columns % stride != 0 ||
        channels % (stride * stride) != 0)
        return CT_INVALID("its input is %s, but the stride, %d, must divide the height and the "
                          "width, and its square the channels",
                          CT_SHAPE_TEXT(&shape), stride);
    int area = stride * stride;
    CT_TRY(view_as_darknet(builder,
                           CLEAT_SHAPE(batch, channels / area, rows, stride, columns, stride)));
    CT_TRY(transpose(builder, CLEAT_TRANSPOSE(.order = {0, 3, 5, 1, 2, 4})));
    return view_as_image(builder,
                         CLEAT_SHAPE(batch, rows / stride, columns / stride, channels * area));
}

cleat_status ct_darknet_softmax(ct_darknet_builder *builder) {
    cleat_shape image = ct_darknet_shape(builder, builder->value);
    int groups = 1, count = ct_product_of_dims(&image, 1, image.rank);
    float temperature = 1;
    CT_TRY(ct_cfg_integer(builder->section, "groups", 1, &groups));
    CT_TRY(ct_cfg_real(builder->section, "temperature", &temperature));
    if (count % groups != 0 || !(temperature >= 1e-6f))
        return CT_INVALID("groups must divide its %d inputs, and temperature be above 0", count);
    float scale = 1 / temperature;
    CT_TRY(view_as_darknet(builder, CLEAT_SHAPE(image.dims[0], groups, count / groups)));
    CT_TRY(cleat_graph_softmax(builder->graph,
                               &CLEAT_SOFTMAX(.name = builder->name, .scale = &scale),
                               builder->value, &builder->value));
    return view_as_image(builder, image);
}

// Outside training it takes the centre, and maps 0 and 1 to -1 and 1.
cleat_status ct_darknet_crop(ct_darknet_builder *builder) {
    static const char *const keys[] = {"crop_height", "crop_width"};
    cleat_slice_desc desc =
        CLEAT_SLICE(.name = builder->name, .shape = ct_darknet_shape(builder, builder->value));
    int unadjusted = 0;
    CT_TRY(ct_cfg_integer(builder->section, "noadjust", 0, &unadjusted));
    for (int side = 0; side < 2; side++) {
        int size = 1;
        CT_TRY(ct_cfg_integer(builder->section, keys[side], 1, &size));
        desc.start[CT_ROWS + side] = (desc.shape.dims[CT_ROWS + side] - size) / 2;
        desc.shape.dims[CT_ROWS + side] = size;
    }
    CT_TRY(cleat_graph_slice(builder->graph, &desc, builder->value, &builder->value));
    if (unadjusted)
        return CLEAT_OK;
    CT_TRY(ct_darknet_with_scalar(builder, CLEAT_MULTIPLY, 2));
    return ct_darknet_with_scalar(builder, CLEAT_SUBTRACT, 1);
}

cleat_status ct_darknet_activation(ct_darknet_builder *builder) {
    return ct_darknet_activate(builder, "linear");
}
