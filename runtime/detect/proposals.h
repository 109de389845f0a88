// The boxes that a detector proposes, before suppression. Each kind of detector has a reader.
#ifndef CT_DETECT_PROPOSALS_H
#define CT_DETECT_PROPOSALS_H

#include "formats/format.h"

// Left, top, right and bottom, as shares of the input's width and height.
typedef struct ct_box {
    float edges[4];
} ct_box;

typedef struct ct_proposal {
    float score;
    int box; // Several classes may share one.
    int class_index;
} ct_proposal;

typedef struct ct_proposals {
    ct_arena arena;
    float threshold;
    int batch_index;
    int input_width, input_height;
    CT_LIST(ct_box) boxes;
    CT_LIST(ct_proposal) list;
} ct_proposals;

// False for NaN.
static inline bool ct_score_passes(const ct_proposals *proposals, float score) {
    return score >= proposals->threshold && score > 0;
}

// Adds the proposal if its score passes and its box is finite and not empty.
cleat_status ct_propose(ct_proposals *proposals, ct_box box, int class_index, float score);

// The failure for an output whose shape does not suit the model's heads.
cleat_status ct_refuse_output(const cleat_tensor_desc *output);

// The real numbers of the chosen picture's part of an output.
cleat_status ct_read_output(ct_proposals *proposals, const cleat_tensor_desc *output,
                            const void *array, const float **values);

// yolo.c
cleat_status ct_read_head(ct_proposals *proposals, const cleat_box_head *head,
                          const cleat_tensor_desc *output, const void *array);
// ssd.c
cleat_status ct_read_selection(ct_proposals *proposals, const ct_box_selection *selection,
                               const cleat_plan *plan, void *const *outputs);

#endif
