// Decodes a detector's boxes, and selects among them by non-maximum suppression.
#ifndef CT_OPS_DETECTION_H
#define CT_OPS_DETECTION_H

#include "ops/operator.h"

enum {
    CT_DETECTION_CODES,   // [1, anchors, 4 or more]: y, x, log height and log width.
    CT_DETECTION_SCORES,  // [1, anchors, classes], perhaps after a column for the background.
    CT_DETECTION_ANCHORS, // [anchors, 4]: the centre's y and x, the height and the width.
    CT_DETECTION_INPUTS,
};

// Each detection may take a launch of its own.
enum { CT_MAX_DETECTIONS = 1 << 16, CT_MAX_DETECTION_SLOTS = 1 << 24 };

// There are `detections * labels` slots, the best first. The result is float32, with one axis: each
// slot's top, left, bottom and right, then each one's class, then each one's score, and last the
// number of detections. Unused slots hold zeros. Ties fall as they do in TFLite.
typedef struct ct_detection_desc {
    size_t struct_size;
    const char *name;
    int classes;
    int detections; // The most to find.
    // If this is 0, an anchor competes with its best score, and a detection fills `labels` slots
    // with its best classes. Otherwise each class gives up to this many detections of one slot,
    // and the best of all those are kept.
    int per_class;
    int labels;
    float least_score;
    float most_overlap; // With a better box, as intersection over union.
    float scales[4];    // They divide the codes.
} ct_detection_desc;
#define CT_DETECTION(...) CLEAT_DESCRIPTOR(ct_detection_desc, __VA_ARGS__)

extern const ct_operator ct_detection_op;

#endif
