// The results of TFLite_Detection_PostProcess. Its unused slots have a score of 0, so the count
// that it also gives is not needed.
#include "base/shape.h"
#include "detect/proposals.h"

cleat_status ct_read_selection(ct_proposals *proposals, const ct_box_selection *selection,
                               const cleat_plan *plan, void *const *outputs) {
    const float *values[CT_SELECTED_COUNT];
    int slots =
        ct_elements(&cleat_plan_output(plan, selection->outputs[CT_SELECTED_SCORES])->shape);
    for (int role = 0; role < CT_SELECTED_COUNT; role++) {
        int index = selection->outputs[role];
        const cleat_tensor_desc *output = cleat_plan_output(plan, index);
        if (output->shape.rank < 2 || output->shape.dims[0] != 1 ||
            ct_elements(&output->shape) != (int64_t)slots * (role == CT_SELECTED_BOXES ? 4 : 1))
            return ct_refuse_output(output);
        CT_TRY(ct_read_output(proposals, output, outputs[index], &values[role]));
    }
    for (int i = 0; i < slots; i++) {
        const float *edges = values[CT_SELECTED_BOXES] + 4 * i; // Top, left, bottom and right.
        float nearest = values[CT_SELECTED_CLASSES][i] + 0.5F;
        if (nearest >= 0 && (double)nearest < selection->class_count)
            CT_TRY(ct_propose(proposals, (ct_box){{edges[1], edges[0], edges[3], edges[2]}},
                              (int)nearest, values[CT_SELECTED_SCORES][i]));
    }
    return CLEAT_OK;
}
