// The list of detections: read, suppress, and move into the picture.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "detect/suppress.h"

#include <cleat/detect.h>

#include <math.h>

#define DARKNET_OVERLAP 0.45F

struct cleat_detection_list {
    ct_arena arena;
    CT_LIST(cleat_detection) found;
};

int cleat_model_detection_classes(const cleat_model *model) {
    int classes = model ? ct_contents_of(model)->selection.class_count : 0;
    for (int i = 0; cleat_model_output(model, i); i++) {
        const cleat_box_head *head = cleat_model_output_head(model, i);
        classes = head ? CT_MAX(classes, head->class_count) : classes;
    }
    return classes;
}

cleat_area cleat_letterbox(int picture_width, int picture_height, int input_width,
                           int input_height) {
    if (picture_width < 1 || picture_height < 1 || input_width < 1 || input_height < 1)
        return (cleat_area){0};
    double scale = fmin((double)input_width / picture_width, (double)input_height / picture_height);
    int width = (int)fmax(1, fmin(round(picture_width * scale), input_width));
    int height = (int)fmax(1, fmin(round(picture_height * scale), input_height));
    return (cleat_area){(input_width - width) / 2, (input_height - height) / 2, width, height};
}

// Whether anything of the box is in the picture.
static bool place_box(const ct_proposals *proposals, const cleat_detect_desc *desc,
                      const ct_box *box, float placed[4]) {
    int width = proposals->input_width, height = proposals->input_height;
    cleat_area area = desc->letterbox ? cleat_letterbox(desc->width, desc->height, width, height)
                                      : (cleat_area){0, 0, width, height};
    for (int i = 0; i < 4; i++) {
        double edge = box->edges[i], size = i % 2 ? desc->height : desc->width;
        double share =
            i % 2 ? (edge * height - area.y) / area.height : (edge * width - area.x) / area.width;
        placed[i] = (float)(share <= 0 ? 0 : share >= 1 ? size : share * size);
    }
    return placed[0] < placed[2] && placed[1] < placed[3];
}

static cleat_status keep_best(ct_suppression *suppression, const cleat_detect_desc *desc,
                              cleat_detection_list *list) {
    const ct_proposals *proposals = suppression->proposals;
    ct_suppression_start(suppression);
    while (list->found.count < desc->limit) {
        const ct_proposal *best;
        CT_TRY(ct_suppression_next(suppression, &best));
        if (!best)
            break;
        cleat_detection detection = {.class_index = best->class_index, .score = best->score};
        if (!place_box(proposals, desc, &proposals->boxes.items[best->box], detection.box))
            continue;
        cleat_detection *added = CT_APPEND(&list->arena, &list->found);
        if (!added)
            return CT_NO_MEMORY();
        *added = detection;
    }
    return CLEAT_OK;
}

static cleat_status read_candidates(const cleat_model *model, const cleat_plan *plan,
                                    void *const *outputs, ct_suppression *suppression) {
    const ct_model_contents *contents = ct_contents_of(model);
    if (contents->selection.class_count)
        return ct_read_selection(suppression->proposals, &contents->selection, plan, outputs);
    for (int i = 0; i < contents->output_count; i++) {
        const cleat_box_head *head = cleat_model_output_head(model, i);
        if (!head)
            continue;
        suppression->distance_power = head->distance_power; // Darknet obeys its last layer.
        CT_TRY(ct_read_head(suppression->proposals, head, cleat_plan_output(plan, i), outputs[i]));
    }
    return CLEAT_OK;
}

static cleat_status check_share(const char *name, const float *share) {
    if (!share || (*share >= 0 && *share <= 1))
        return CLEAT_OK;
    return CT_INVALID("`%s` is %g, but must be from 0 to 1", name, *share);
}

// Checks the request, and fills in its defaults.
static cleat_status prepare(const cleat_model *model, const cleat_plan *plan,
                            cleat_detect_desc *desc, ct_suppression *suppression) {
    const ct_model_contents *contents = ct_contents_of(model);
    if (!cleat_model_detection_classes(model))
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "the model has no yolo or region layer, and does not end in "
                       "TFLite_Detection_PostProcess: decode its outputs yourself");
    if (cleat_plan_output_count(plan) != contents->output_count)
        return CT_INVALID("the plan has %d outputs and the model %d: give the model's own plan",
                          cleat_plan_output_count(plan), contents->output_count);
    if (desc->width < 0 || desc->height < 0 || !desc->width != !desc->height)
        return CT_INVALID("the picture is %d by %d: give both sizes, or neither", desc->width,
                          desc->height);
    if (desc->limit < 0)
        return CT_INVALID("`limit` is %d, but must not be negative", desc->limit);
    CT_TRY(check_share("threshold", desc->threshold));
    CT_TRY(check_share("overlap", desc->overlap));

    // A model that starts at the selection has no picture, and its boxes stay shares of one.
    const cleat_tensor_desc *input = cleat_plan_input(plan, 0);
    bool is_image = input && input->shape.rank == 4;
    ct_proposals *proposals = suppression->proposals;
    proposals->input_height = is_image ? input->shape.dims[1] : 1;
    proposals->input_width = is_image ? input->shape.dims[2] : 1;
    proposals->batch_index = desc->batch_index;
    proposals->threshold = desc->threshold ? *desc->threshold : CLEAT_DETECT_DEFAULT_THRESHOLD;
    float usual_overlap = contents->selection.class_count ? INFINITY : DARKNET_OVERLAP;
    suppression->most_overlap = desc->overlap ? *desc->overlap : usual_overlap;
    desc->width = desc->width ? desc->width : proposals->input_width;
    desc->height = desc->height ? desc->height : proposals->input_height;
    desc->limit = desc->limit ? desc->limit : CLEAT_DETECT_DEFAULT_LIMIT;
    return CLEAT_OK;
}

cleat_status cleat_detection_list_create(const cleat_model *model, const cleat_plan *plan,
                                         void *const *outputs, const cleat_detect_desc *desc,
                                         cleat_detection_list **list) {
    CT_REQUIRE(list);
    *list = NULL;
    CT_REQUIRE(model);
    CT_REQUIRE(plan);
    CT_REQUIRE(outputs);
    cleat_detect_desc request;
    ct_proposals proposals = {0};
    ct_suppression suppression = {.proposals = &proposals};
    CT_TRY(CT_READ_DESCRIPTOR(&request, desc));
    CT_TRY(prepare(model, plan, &request, &suppression));
    cleat_detection_list *made = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    cleat_status status = read_candidates(model, plan, outputs, &suppression);
    if (status == CLEAT_OK)
        status = keep_best(&suppression, &request, made);
    ct_arena_free(&proposals.arena);
    if (status == CLEAT_OK)
        *list = made;
    else
        cleat_detection_list_destroy(made);
    return status;
}

void cleat_detection_list_destroy(cleat_detection_list *list) {
    if (list)
        ct_arena_free(&list->arena);
}

int cleat_detection_list_count(const cleat_detection_list *list) {
    return list ? list->found.count : 0;
}

const cleat_detection *cleat_detection_list_get(const cleat_detection_list *list, int index) {
    return index >= 0 && index < cleat_detection_list_count(list) ? &list->found.items[index]
                                                                  : NULL;
}
