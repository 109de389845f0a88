#include "detect/proposals.h"

#include "base/shape.h"

#include <math.h>

static bool same_box(const ct_box *a, const ct_box *b) {
    for (int i = 0; i < 4; i++)
        if (a->edges[i] != b->edges[i])
            return false;
    return true;
}

cleat_status ct_propose(ct_proposals *proposals, ct_box box, int class_index, float score) {
    float width = box.edges[2] - box.edges[0], height = box.edges[3] - box.edges[1];
    bool sound = width > 0 && height > 0 && isfinite(width) && isfinite(height);
    if (!sound || !ct_score_passes(proposals, score))
        return CLEAT_OK;
    int count = proposals->boxes.count;
    if (count == 0 || !same_box(&proposals->boxes.items[count - 1], &box)) {
        ct_box *added = CT_APPEND(&proposals->arena, &proposals->boxes);
        if (!added)
            return CT_NO_MEMORY();
        *added = box;
    }
    ct_proposal *proposal = CT_APPEND(&proposals->arena, &proposals->list);
    if (!proposal)
        return CT_NO_MEMORY();
    *proposal = (ct_proposal){score, proposals->boxes.count - 1, class_index};
    return CLEAT_OK;
}

cleat_status ct_refuse_output(const cleat_tensor_desc *output) {
    return CT_INVALID("the plan's output %s is not this model's: give the model's own plan",
                      CT_SHAPE_TEXT(&output->shape));
}

cleat_status ct_read_output(ct_proposals *proposals, const cleat_tensor_desc *output,
                            const void *array, const float **values) {
    int batch = output->shape.dims[0];
    if (proposals->batch_index < 0 || proposals->batch_index >= batch)
        return CT_INVALID("batch_index is %d, but the batch has %d pictures",
                          proposals->batch_index, batch);
    cleat_tensor_desc part = *output;
    part.shape.dims[0] = 1;
    size_t count = (size_t)ct_elements(&part.shape);
    if (!array && count > 0)
        return CT_INVALID("the array of output \"%s\" must not be NULL", output->name);
    if (count > 0)
        array = (const char *)array +
                (size_t)proposals->batch_index * count * cleat_dtype_size(part.dtype);
    if (part.dtype == CLEAT_FLOAT32) {
        *values = array;
        return CLEAT_OK;
    }
    float *reals = CT_NEW(&proposals->arena, float, count);
    *values = reals;
    return reals ? cleat_array_to_floats(&part, array, reals) : CT_NO_MEMORY();
}
