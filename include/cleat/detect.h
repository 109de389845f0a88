// Turning a detector's outputs into boxes in a picture. This runs on the host.
//
// A detector is a Darknet model with yolo or region layers, or a .tflite model whose outputs
// include the boxes, classes and scores of a TFLite_Detection_PostProcess, in any order.
#ifndef CLEAT_DETECT_H
#define CLEAT_DETECT_H

#include <cleat/model.h>

// The classes that a detector tells apart, or 0 for any other model.
CLEAT_API int cleat_model_detection_classes(const cleat_model *model);

typedef struct cleat_area {
    int x, y, width, height;
} cleat_area;

// Where a picture lies in an input when it keeps its proportions: centred, as large as fits, and
// rounded to whole pixels. All zeros unless every size is positive.
CLEAT_API cleat_area cleat_letterbox(int picture_width, int picture_height, int input_width,
                                     int input_height);

#define CLEAT_DETECT_DEFAULT_THRESHOLD 0.25F
#define CLEAT_DETECT_DEFAULT_LIMIT 1000

typedef struct cleat_detect_desc {
    size_t struct_size;
    int width, height;      // Of the original picture. Default: the input's.
    bool letterbox;         // It was placed as cleat_letterbox says, and not stretched.
    int batch_index;        // Which of a batch's pictures to decode.
    const float *threshold; // Points to the least score to keep. A score of 0 is never kept.
    // Points to the most that a box may overlap a better one of its class, as intersection over
    // union. Default: 0.45 for Darknet. A .tflite model has suppressed boxes by its own setting,
    // and by default loses no more.
    const float *overlap;
    int limit; // Only this many of the best are kept.
} cleat_detect_desc;
#define CLEAT_DETECT(...) CLEAT_DESCRIPTOR(cleat_detect_desc, __VA_ARGS__)

typedef struct cleat_detection {
    int class_index;
    float score;
    // Left, top, right and bottom in the picture's pixels, cut to its edges and never empty.
    float box[4];
} cleat_detection;

typedef struct cleat_detection_list cleat_detection_list;

// `plan` is the model's, and `outputs` holds the dense host arrays of one of its runs. `desc` may
// be NULL. A Darknet box appears once for each class that passes the threshold. Anything that rests
// on NaN, and any box of infinite size, is left out.
CLEAT_API cleat_status cleat_detection_list_create(const cleat_model *model, const cleat_plan *plan,
                                                   void *const *outputs,
                                                   const cleat_detect_desc *desc,
                                                   cleat_detection_list **list);
CLEAT_API void cleat_detection_list_destroy(cleat_detection_list *list);

CLEAT_API int cleat_detection_list_count(const cleat_detection_list *list);
// The best comes first. NULL for an index out of range.
CLEAT_API const cleat_detection *cleat_detection_list_get(const cleat_detection_list *list,
                                                          int index);

#endif
