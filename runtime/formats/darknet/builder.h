// What the functions that turn a cfg's sections into nodes share.
#ifndef CT_FORMATS_DARKNET_BUILDER_H
#define CT_FORMATS_DARKNET_BUILDER_H

#include "base/shape.h"
#include "formats/darknet/cfg.h"
#include "formats/darknet/weights.h"

#include <cleat/model.h>

// Every layer's result is [batch, height, width, channels].
enum { CT_ROWS = 1, CT_COLUMNS = 2, CT_DEPTH = 3 };

typedef struct ct_darknet_builder {
    ct_arena *arena; // For all that the lists below point to.
    cleat_graph *graph;
    const ct_darknet_filters *known; // As the cfg's own shapes gave them; NULL while they do.
    ct_darknet_filters filters;
    CT_LIST(cleat_box_head) heads;
    cleat_value *results; // Of each layer so far.

    // The layer in hand.
    const ct_cfg_section *section;
    int index;
    const char *name;  // As "layer 3, [route] on line 40".
    cleat_value value; // Its input, which each step replaces with its result.
} ct_darknet_builder;

static inline cleat_shape ct_darknet_shape(const ct_darknet_builder *builder, cleat_value value) {
    return cleat_graph_value(builder->graph, value)->shape;
}

typedef cleat_status ct_darknet_layer(ct_darknet_builder *builder);

// In weighted.c.
ct_darknet_layer ct_darknet_convolutional, ct_darknet_connected;
// In joins.c.
ct_darknet_layer ct_darknet_route, ct_darknet_shortcut, ct_darknet_scale_channels;
// In plain.c.
ct_darknet_layer ct_darknet_maxpool, ct_darknet_avgpool, ct_darknet_upsample, ct_darknet_reorg,
    ct_darknet_softmax, ct_darknet_crop, ct_darknet_activation;
// In heads.c.
ct_darknet_layer ct_darknet_yolo, ct_darknet_region;

// Steps, in steps.c.
// A yolo or region layer leaves no value for a later one.
cleat_status ct_darknet_check_readable(cleat_value result);
bool ct_darknet_has_activation(const char *name);
// Applies the section's activation, or without one `usual`.
cleat_status ct_darknet_activate(ct_darknet_builder *builder, const char *usual);
cleat_status ct_darknet_with_scalar(ct_darknet_builder *builder, cleat_binary_op op, float number);
cleat_status ct_darknet_reshape(ct_darknet_builder *builder, cleat_shape shape);
// `stride`, unless `stride_y` or `stride_x` is given. Also gives `stride` alone.
cleat_status ct_darknet_strides(const ct_darknet_builder *builder, int *stride, int strides[2]);

#endif
