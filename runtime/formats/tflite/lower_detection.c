// TFLite_Detection_PostProcess, whose options are a FlexBuffer map.
#include "formats/flexbuffer.h"
#include "formats/tflite/special_operators.h"
#include "graph/graph.h"
#include "ops/detection.h"

#include <float.h>
#include <math.h>

// An option that is left out keeps the value in `number`.
static cleat_status read_number(const ct_tflite_step *step, const char *key, double least,
                                double most, double *number) {
    ct_flex_result result =
        ct_flex_number(step->options->custom, step->options->custom_size, key, number);
    if (result == CT_FLEX_DAMAGED)
        return CT_TFLITE_WRONG("its options are not a sound FlexBuffer map");
    if (result == CT_FLEX_NOT_A_NUMBER)
        return CT_TFLITE_WRONG("its option %s is not a number", key);
    if (result == CT_FLEX_ABSENT && *number < least)
        return CT_TFLITE_WRONG("its option %s is missing", key);
    if (!(*number >= least && *number <= most))
        return CT_TFLITE_WRONG("its option %s is %g, but must be from %g to %g", key, *number,
                               least, most);
    return CLEAT_OK;
}

static cleat_status read_count(const ct_tflite_step *step, const char *key, int least, int *count) {
    double number = *count;
    CT_TRY(read_number(step, key, least, INT_MAX, &number));
    *count = (int)number;
    return CLEAT_OK;
}

static cleat_status read_float(const ct_tflite_step *step, const char *key, float least, float most,
                               float *value) {
    double number = 0;
    CT_TRY(read_number(step, key, least, most, &number));
    *value = (float)fmin(fmax(number, -FLT_MAX), FLT_MAX);
    return CLEAT_OK;
}

static cleat_status read_options(const ct_tflite_step *step, ct_detection_desc *desc) {
    static const char *const scales[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
    int regular = 0;
    CT_TRY(read_count(step, "num_classes", 1, &desc->classes));
    CT_TRY(read_count(step, "max_detections", 0, &desc->detections));
    CT_TRY(read_count(step, "max_classes_per_detection", 1, &desc->labels));
    CT_TRY(read_count(step, "use_regular_nms", 0, &regular));
    if (regular) {
        desc->per_class = 100;
        CT_TRY(read_count(step, "detections_per_class", 1, &desc->per_class));
    }
    CT_TRY(read_float(step, "nms_score_threshold", -INFINITY, INFINITY, &desc->least_score));
    CT_TRY(read_float(step, "nms_iou_threshold", FLT_MIN, 1, &desc->most_overlap));
    for (int i = 0; i < 4; i++)
        CT_TRY(read_float(step, scales[i], FLT_MIN, FLT_MAX, &desc->scales[i]));
    return CLEAT_OK;
}

cleat_status ct_tflite_detection(const ct_tflite_step *step) {
    ct_detection_desc desc = CT_DETECTION(.name = step->name);
    cleat_value packed;
    CT_TRY(read_options(step, &desc));
    CT_TRY(ct_graph_add(step->graph, &ct_detection_op, &desc, step->inputs, CT_DETECTION_INPUTS,
                        &packed));
    int slots = desc.detections * desc.labels, start = 0;
    const cleat_shape shapes[] = {CLEAT_SHAPE(1, slots, 4), CLEAT_SHAPE(1, slots),
                                  CLEAT_SHAPE(1, slots), CLEAT_SHAPE(1)};
    for (int i = 0; i < step->output_count; i++)
        CT_TRY(ct_tflite_unpacked(step, packed, &start, shapes[i], &step->outputs[i]));
    return CLEAT_OK;
}
