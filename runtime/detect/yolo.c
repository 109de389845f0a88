// Darknet's yolo and region layers.
#include "base/shape.h"
#include "detect/proposals.h"

#include <math.h>

enum { X, Y, WIDTH, HEIGHT, OBJECTNESS, CLASSES };

// One anchor in one cell. Pairs are {x, y}.
typedef struct prediction {
    const cleat_box_head *head;
    const float *values, *anchor;
    int cell[2], cells[2];
} prediction;

static float squash(const cleat_box_head *head, float value) {
    return head->new_coords ? value : 1 / (1 + expf(-value));
}

static ct_box box_of(const ct_proposals *proposals, const prediction *p) {
    const cleat_box_head *head = p->head;
    const int pixels[2] = {proposals->input_width, proposals->input_height};
    ct_box box;
    for (int axis = 0; axis < 2; axis++) {
        float shift = (squash(head, p->values[X + axis]) - 0.5F) * head->scale_x_y + 0.5F;
        float centre = ((float)p->cell[axis] + shift) / (float)p->cells[axis];
        float raw = p->values[WIDTH + axis];
        float size = (head->new_coords ? 4 * raw * raw : expf(raw)) * p->anchor[axis] /
                     (float)(head->region ? p->cells[axis] : pixels[axis]);
        box.edges[axis] = centre - size / 2;
        box.edges[2 + axis] = centre + size / 2;
    }
    return box;
}

static cleat_status read_prediction(ct_proposals *proposals, const prediction *p) {
    const cleat_box_head *head = p->head;
    float objectness = squash(head, p->values[OBJECTNESS]);
    if (!ct_score_passes(proposals, objectness))
        return CLEAT_OK;
    const float *classes = p->values + CLASSES;
    float largest = -INFINITY, total = 0;
    for (int i = 0; head->softmax && i < head->class_count; i++)
        largest = fmaxf(largest, classes[i]);
    for (int i = 0; head->softmax && i < head->class_count; i++)
        total += expf(classes[i] - largest);
    ct_box box = box_of(proposals, p);
    for (int i = 0; i < head->class_count; i++) {
        float share = head->softmax ? expf(classes[i] - largest) / total : squash(head, classes[i]);
        CT_TRY(ct_propose(proposals, box, i, objectness * share));
    }
    return CLEAT_OK;
}

cleat_status ct_read_head(ct_proposals *proposals, const cleat_box_head *head,
                          const cleat_tensor_desc *output, const void *array) {
    const int *dims = output->shape.dims;
    int length = CLASSES + head->class_count;
    if (output->shape.rank != 4 || dims[3] != (int64_t)head->anchor_count * length)
        return ct_refuse_output(output);
    prediction p = {.head = head, .cells = {dims[2], dims[1]}};
    CT_TRY(ct_read_output(proposals, output, array, &p.values));
    for (p.cell[Y] = 0; p.cell[Y] < p.cells[Y]; p.cell[Y]++) {
        for (p.cell[X] = 0; p.cell[X] < p.cells[X]; p.cell[X]++) {
            for (int anchor = 0; anchor < head->anchor_count; anchor++, p.values += length) {
                p.anchor = head->anchors + 2 * anchor;
                CT_TRY(read_prediction(proposals, &p));
            }
        }
    }
    return CLEAT_OK;
}
