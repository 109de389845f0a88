#include "input_set.h"

#include <stdlib.h>
#include <string.h>

static tool_status fail_input_count(const cleat_model *model, int given) {
    int count = cleat_model_describe(model)->input_count;
    tool_text list = {0};
    for (int i = 0; i < count; i++) {
        const cleat_tensor_desc *input = cleat_model_input(model, i);
        tool_append(&list, "\n  \"%s\", %s %s", input->name, cleat_dtype_name(input->dtype),
                    tool_shape_text(&input->shape).text);
    }
    tool_fail(TOOL_BAD_INPUT,
              "the model has %d input%s, but got %d. Give --input FILE once for each, in order:%s",
              count, count == 1 ? "" : "s", given, tool_text_string(&list));
    tool_text_free(&list);
    return TOOL_BAD_INPUT;
}

void input_set_note_fourth_channel(const cleat_model *model, int index) {
    const cleat_tensor_desc *input = cleat_model_input(model, index);
    if (input->shape.dims[input->shape.rank - 1] == 4)
        tool_note(
            "input \"%s\" has a fourth channel, which is left 0: to fill it, give a .npy file",
            input->name);
}

tool_status input_set_read(const cleat_model *model, const tool_list *paths,
                           const picture_options *pictures, input_set *inputs) {
    if (paths->count != cleat_model_describe(model)->input_count)
        return fail_input_count(model, paths->count);
    inputs->count = paths->count;
    bool any_picture = false;
    for (int i = 0; i < paths->count; i++) {
        TOOL_TRY(input_read(model, i, paths->items[i], pictures, &inputs->items[i]));
        any_picture |= inputs->items[i].is_picture;
        if (inputs->items[i].is_picture)
            input_set_note_fourth_channel(model, i);
    }
    if (!any_picture && (pictures->range.source || pictures->letterbox))
        tool_note("warning: --range and --letterbox are for pictures: an array is taken as it is");
    return TOOL_OK;
}

static bool same_shape(const cleat_shape *a, const cleat_shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof(int)) == 0;
}

tool_status input_set_create_graph(const cleat_model *model, const input_set *inputs,
                                   cleat_graph **graph) {
    cleat_shape shapes[TOOL_LIST_SIZE];
    tool_text changes = {0};
    bool channels_first = false;
    for (int i = 0; i < inputs->count; i++) {
        const cleat_tensor_desc *wanted = cleat_model_input(model, i);
        shapes[i] = inputs->items[i].array.shape;
        channels_first |= shapes[i].rank == 4 && wanted->shape.rank == 4 &&
                          shapes[i].dims[1] == wanted->shape.dims[3] &&
                          shapes[i].dims[3] != wanted->shape.dims[3];
        if (!same_shape(&shapes[i], &wanted->shape))
            tool_append(&changes, "%s is %s, but input \"%s\" is %s, ", inputs->items[i].path,
                        tool_shape_text(&shapes[i]).text, wanted->name,
                        tool_shape_text(&wanted->shape).text);
    }
    cleat_status created = cleat_model_create_graph(model, changes.length ? shapes : NULL, graph);
    tool_status status = TOOL_OK;
    if (changes.length && created == CLEAT_ERROR_ARGUMENT)
        status = tool_fail(
            TOOL_BAD_INPUT, "%sand the model cannot be resized to that: %s%s", changes.bytes,
            cleat_last_error(),
            channels_first
                ? ". If the array has its channels first, save array.transpose(0, 2, 3, 1)"
                : "");
    else if (changes.length && created == CLEAT_OK)
        tool_note("%sso the model is resized", changes.bytes);
    else
        status = tool_check(created);
    tool_text_free(&changes);
    return status;
}

bool input_set_fits(const input_set *inputs, const cleat_plan *plan) {
    for (int i = 0; i < inputs->count; i++)
        if (!same_shape(&inputs->items[i].array.shape, &cleat_plan_input(plan, i)->shape))
            return false;
    return true;
}

void input_set_free(input_set *inputs) {
    for (int i = 0; i < inputs->count; i++)
        input_free(&inputs->items[i]);
}
