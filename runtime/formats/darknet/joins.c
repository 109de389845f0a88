// The layers that read earlier ones.
#include "base/numbers.h"
#include "formats/darknet/builder.h"

#include <string.h>

typedef struct sources {
    cleat_value items[64];
    int count;
} sources;

// A negative index counts back from the layer in hand.
static cleat_status read_sources(ct_darknet_builder *builder, const char *key, sources *found) {
    ct_cfg_numbers indices;
    CT_TRY(ct_cfg_list(builder->arena, builder->section, key, true, &indices));
    if (indices.count < 1 || indices.count > CT_COUNT(found->items))
        return CT_INVALID("%s must name from 1 to %d earlier layers", key, CT_COUNT(found->items));
    found->count = indices.count;
    for (int i = 0; i < indices.count; i++) {
        int given = (int)indices.items[i], index = given < 0 ? builder->index + given : given;
        if (index < 0 || index >= builder->index)
            return CT_INVALID("%s has %d, which is not one of the %d layers before it", key, given,
                              builder->index);
        found->items[i] = builder->results[index];
        CT_TRY(ct_darknet_check_readable(found->items[i]));
    }
    return CLEAT_OK;
}

static cleat_status slice(ct_darknet_builder *builder, cleat_slice_desc desc, cleat_value *value) {
    cleat_shape whole = ct_darknet_shape(builder, *value);
    desc.name = builder->name;
    return ct_same_shape(&whole, &desc.shape)
               ? CLEAT_OK
               : cleat_graph_slice(builder->graph, &desc, *value, value);
}

cleat_status ct_darknet_route(ct_darknet_builder *builder) {
    sources parts;
    int groups = 1, group = 0;
    CT_TRY(read_sources(builder, "layers", &parts));
    CT_TRY(ct_cfg_integer(builder->section, "groups", 1, &groups));
    CT_TRY(ct_cfg_integer(builder->section, "group_id", 0, &group));
    for (int i = 0; i < parts.count; i++) {
        cleat_shape shape = ct_darknet_shape(builder, parts.items[i]);
        if (shape.dims[CT_DEPTH] % groups != 0 || group >= groups)
            return CT_INVALID("groups is %d, but it must divide the %d channels, and be more than "
                              "group_id, %d",
                              groups, shape.dims[CT_DEPTH], group);
        shape.dims[CT_DEPTH] /= groups;
        CT_TRY(slice(builder,
                     CLEAT_SLICE(.start = {0, 0, 0, group * shape.dims[CT_DEPTH]}, .shape = shape),
                     &parts.items[i]));
    }
    builder->value = parts.items[0];
    if (parts.count == 1)
        return CLEAT_OK;
    return cleat_graph_concat(builder->graph,
                              &CLEAT_CONCAT(.name = builder->name, .axis = CT_DEPTH), parts.items,
                              parts.count, &builder->value);
}

// As in the original Darknet, a larger image is sampled, and the channels that both have are added.
static cleat_status fit_shortcut(ct_darknet_builder *builder, cleat_value *source) {
    cleat_shape to = ct_darknet_shape(builder, builder->value),
                from = ct_darknet_shape(builder, *source);
    if (ct_elements(&to) == 0)
        return CT_INVALID("its input is empty");
    int step = from.dims[CT_COLUMNS] / to.dims[CT_COLUMNS];
    if (step == 0 || step != from.dims[CT_ROWS] / to.dims[CT_ROWS])
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "a shortcut from %s to %s", CT_SHAPE_TEXT(&from),
                       CT_SHAPE_TEXT(&to));
    int missing = CT_MAX(to.dims[CT_DEPTH] - from.dims[CT_DEPTH], 0);
    to.dims[CT_DEPTH] -= missing;
    CT_TRY(slice(builder, CLEAT_SLICE(.step = {1, step, step, 1}, .shape = to), source));
    if (missing == 0)
        return CLEAT_OK;
    return cleat_graph_pad(builder->graph,
                           &CLEAT_PAD(.name = builder->name, .after = {0, 0, 0, missing}), *source,
                           source);
}

cleat_status ct_darknet_shortcut(ct_darknet_builder *builder) {
    sources terms;
    CT_TRY(read_sources(builder, "from", &terms));
    for (int i = 0; i < terms.count; i++) {
        CT_TRY(fit_shortcut(builder, &terms.items[i]));
        CT_TRY(cleat_graph_binary(builder->graph,
                                  &CLEAT_BINARY(.name = builder->name, .op = CLEAT_ADD),
                                  builder->value, terms.items[i], &builder->value));
    }
    return ct_darknet_activate(builder, "linear");
}

// The input has a factor for each channel, with scale_wh for each pixel, or in [sam] for both.
cleat_status ct_darknet_scale_channels(ct_darknet_builder *builder) {
    sources scaled;
    int by_pixel = 0;
    CT_TRY(read_sources(builder, "from", &scaled));
    CT_TRY(ct_cfg_integer(builder->section, "scale_wh", 0, &by_pixel));
    cleat_shape factors = ct_darknet_shape(builder, builder->value);
    cleat_shape wanted = ct_darknet_shape(builder, scaled.items[0]);
    if (strcmp(builder->section->name, "sam") != 0 && by_pixel)
        wanted.dims[CT_DEPTH] = 1;
    else if (strcmp(builder->section->name, "sam") != 0)
        wanted.dims[CT_ROWS] = wanted.dims[CT_COLUMNS] = 1;
    if (!ct_same_shape(&factors, &wanted))
        return CT_INVALID("its input is %s, but it must be %s", CT_SHAPE_TEXT(&factors),
                          CT_SHAPE_TEXT(&wanted));
    CT_TRY(cleat_graph_binary(builder->graph,
                              &CLEAT_BINARY(.name = builder->name, .op = CLEAT_MULTIPLY),
                              scaled.items[0], builder->value, &builder->value));
    return ct_darknet_activate(builder, "linear");
}
