// The yolo and region layers. What enters one is an output of the model, and its keys say how to
// read that.
#include "formats/darknet/builder.h"

#include <string.h>

// `mask` picks among the anchors; with none, the head has them all.
static cleat_status read_anchors(ct_darknet_builder *builder, const ct_cfg_numbers *mask,
                                 cleat_box_head *head) {
    ct_cfg_numbers sizes;
    int total = 1;
    CT_TRY(ct_cfg_integer(builder->section, "num", 1, &total));
    CT_TRY(ct_cfg_list(builder->arena, builder->section, "anchors", false, &sizes));
    head->anchor_count = mask->count ? mask->count : total;
    for (int i = 0; i < head->anchor_count; i++) {
        int index = mask->count ? (int)mask->items[i] : i;
        if (index < 0 || index >= total || index >= sizes.count / 2)
            return CT_INVALID("it uses anchor %d, counting from 0, but num is %d and anchors has "
                              "%d pairs",
                              index, total, sizes.count / 2);
    }
    float *anchors = CT_NEW(builder->arena, float, 2 * head->anchor_count);
    for (int i = 0; anchors && i < 2 * head->anchor_count; i++)
        anchors[i] = (float)sizes.items[mask->count ? 2 * (int)mask->items[i / 2] + i % 2 : i];
    head->anchors = anchors;
    return anchors ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status add_head(ct_darknet_builder *builder, const ct_cfg_numbers *mask,
                             cleat_box_head head) {
    head.class_count = 20;
    CT_TRY(ct_cfg_integer(builder->section, "classes", 1, &head.class_count));
    CT_TRY(read_anchors(builder, mask, &head));
    long long wanted = head.anchor_count * (5LL + head.class_count);
    int channels = ct_darknet_shape(builder, builder->value).dims[CT_DEPTH];
    if (channels != wanted)
        return CT_INVALID("it is given %d channels, but %d anchors with classes=%d need %lld: set "
                          "filters=%lld in the [convolutional] before it",
                          channels, head.anchor_count, head.class_count, wanted, wanted);
    cleat_box_head *added = CT_APPEND(builder->arena, &builder->heads);
    const char *name = ct_format(builder->arena, "%s_%d", builder->section->name, builder->index);
    if (!added || !name)
        return CT_NO_MEMORY();
    *added = head;
    CT_TRY(cleat_graph_output(builder->graph, builder->value, &CLEAT_TENSOR(.name = name)));
    builder->value = CLEAT_NO_VALUE;
    return CLEAT_OK;
}

cleat_status ct_darknet_yolo(ct_darknet_builder *builder) {
    cleat_box_head head = {.scale_x_y = 1};
    ct_cfg_numbers mask;
    int new_coords = 0;
    CT_TRY(ct_cfg_list(builder->arena, builder->section, "mask", true, &mask));
    CT_TRY(ct_cfg_real(builder->section, "scale_x_y", &head.scale_x_y));
    CT_TRY(ct_cfg_integer(builder->section, "new_coords", 0, &new_coords));
    head.new_coords = new_coords != 0;
    // In spite of its name, greedynms also subtracts the distance, at the usual power.
    const ct_cfg_entry *kind = ct_cfg_find(builder->section, "nms_kind");
    bool adjustable = kind && strcmp(kind->value, "diounms") == 0;
    if (adjustable || (kind && strcmp(kind->value, "greedynms") == 0))
        head.distance_power = 0.6f;
    if (adjustable)
        CT_TRY(ct_cfg_real(builder->section, "beta_nms", &head.distance_power));
    return add_head(builder, &mask, head);
}

cleat_status ct_darknet_region(ct_darknet_builder *builder) {
    int softmax = 0;
    CT_TRY(ct_cfg_integer(builder->section, "softmax", 0, &softmax));
    return add_head(builder, &(ct_cfg_numbers){.count = 0},
                    (cleat_box_head){.region = true, .softmax = softmax != 0, .scale_x_y = 1});
}
