#include "support/view.h"

#include "base/shape.h"
#include "support/compare.h"
#include "support/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Arithmetic keeps a NaN's payload, so an input's guard that is copied over an output's guard only
// shows if the two differ.
static const uint32_t input_mark = 0x7fc1a1a1, output_mark = 0x7fc2b2b2;

typedef union element {
    float value;
    uint32_t bits;
} element;

// Which of the tensor's cells lies at `position` in the buffer, or -1 for none.
static int cell_at(const cleat_tensor *tensor, int position) {
    const cleat_tensor_desc *desc = cleat_tensor_describe(tensor);
    int count = (int)cleat_shape_elements(&desc->shape), length = ct_row_length(&desc->shape);
    if (count == 0 || position < desc->offset)
        return -1;
    int row = (position - desc->offset) / desc->row_stride;
    int column = (position - desc->offset) % desc->row_stride;
    return row < count / length && column < length ? row * length + column : -1;
}

// From the first element to the end of the last row.
static int span(const cleat_tensor_desc *desc) {
    int count = (int)cleat_shape_elements(&desc->shape), length = ct_row_length(&desc->shape);
    return count == 0 || desc->row_stride == 0 ? count
                                               : (count / length - 1) * desc->row_stride + length;
}

guarded_view guarded_view_create(cleat_context *context, const cleat_tensor_desc *desc,
                                 const reference_tensor *contents, int guard) {
    cleat_tensor_desc inner = *desc;
    inner.offset += guard;
    int size = inner.offset + span(desc) + guard;
    guarded_view view = {.size = size > 0 ? size : 1, .mark = contents ? input_mark : output_mark};
    MUST(
        cleat_tensor_create(context, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(view.size)), &view.buffer));
    MUST(cleat_tensor_wrap(context, &inner, cleat_tensor_opencl_buffer(view.buffer), &view.tensor));

    element *elements = calloc((size_t)view.size, sizeof *elements);
    cr_assert_not_null(elements);
    for (int i = 0; i < view.size; i++) {
        int cell = contents ? cell_at(view.tensor, i) : -1;
        if (cell < 0)
            elements[i].bits = view.mark;
        else
            elements[i].value = (float)contents->cells[cell].value;
    }
    cleat_status status =
        cleat_tensor_write(view.buffer, elements, (size_t)view.size * sizeof *elements);
    free(elements);
    MUST(status);
    return view;
}

void guarded_view_destroy(guarded_view *view) {
    cleat_tensor_destroy(view->tensor);
    cleat_tensor_destroy(view->buffer);
}

static const char *element_fault(const guarded_view *view, const reference_tensor *expected,
                                 int position, element actual) {
    static char fault[300];
    int cell = cell_at(view->tensor, position);
    if (cell < 0) {
        if (actual.bits == view->mark)
            return NULL;
        snprintf(fault, sizeof fault, "the guard %d elements from its start now holds %.9g",
                 position - cleat_tensor_describe(view->tensor)->offset, actual.value);
        return fault;
    }
    reference_cell wanted = expected->cells[cell];
    if (actual.bits != view->mark && cell_matches(wanted, actual.value))
        return NULL;
    cleat_shape index = {.rank = expected->shape.rank};
    memcpy(index.dims, reference_unravel(&expected->shape, cell).at, sizeof index.dims);
    snprintf(fault, sizeof fault, "element %s is %.9g%s, not %.9g within %.3g",
             CT_SHAPE_TEXT(&index), actual.value,
             actual.bits == view->mark ? " (never written)" : "", wanted.value, wanted.error);
    return fault;
}

const char *guarded_view_fault(const guarded_view *view, const reference_tensor *expected) {
    element *elements = calloc((size_t)view->size, sizeof *elements);
    cr_assert_not_null(elements);
    size_t bytes = (size_t)view->size * sizeof *elements;
    const char *fault =
        cleat_tensor_read(view->buffer, elements, bytes) == CLEAT_OK ? NULL : cleat_last_error();
    for (int i = 0; i < view->size && !fault; i++)
        fault = element_fault(view, expected, i, elements[i]);
    free(elements);
    return fault;
}
