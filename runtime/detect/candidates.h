// The boxes that a detector proposes, before suppression. Each kind of detector has a reader.
#ifndef CT_DETECT_CANDIDATES_H
#define CT_DETECT_CANDIDATES_H

#include "formats/format.h"

// Left, top, right and bottom, as shares of the input's width and height.
typedef struct ct_box {
    float edges[4];
} ct_box;

typedef struct ct_candidate {
    float score;
    int box; // Several classes may share one.
    int class_index;
} ct_candidate;

typedef struct ct_candidates {
    ct_arena arena;
    float threshold;
    int batch_index;
    int input_width, input_height;
    CT_LIST(ct_box) boxes;
    CT_LIST(ct_candidate) list;
} ct_candidates;

// False for NaN.
static inline bool ct_score_passes(const ct_candidates *candidates, float score) {
    return score >= candidates->threshold && score > 0;
}

// Adds the candidate if its score passes and its box is finite and not empty.
cleat_status ct_propose(ct_candidates *candidates, ct_box box, int class_index, float score);

// The real numbers of the chosen picture's part of an output.
cleat_status ct_read_output(ct_candidates *candidates, const cleat_tensor_desc *output,
                            const void *array, const float **values);

// yolo.c
cleat_status ct_read_head(ct_candidates *candidates, const cleat_box_head *head,
                          const cleat_tensor_desc *output, const void *array);
// ssd.c
cleat_status ct_read_selection(ct_candidates *candidates, const ct_box_selection *selection,
                               const cleat_plan *plan, void *const *outputs);

#endif
