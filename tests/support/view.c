#include "support/view.h"

#include "base/shape.h"
#include "support/compare.h"
#include "support/context.h"
#include "support/elements.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Arithmetic keeps a NaN's payload, so an input's guard that is copied over an output's guard only
// shows if the two differ.
static const void *mark_of(const guarded_view *view) {
    static const uint32_t singles[] = {0x7fc2b2b2, 0x7fc1a1a1};
    static const uint16_t halves[] = {0x7eb2, 0x7ea1};
    static const uint64_t integers[] = {UINT64_C(0xb2b2b2b2b2b2b2b2), UINT64_C(0x6161616161616161)};
    cleat_dtype dtype = cleat_tensor_describe(view->tensor)->dtype;
    if (dtype == CLEAT_FLOAT32)
        return &singles[view->filled];
    if (dtype == CLEAT_FLOAT16)
        return &halves[view->filled];
    return &integers[view->filled];
}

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
    guarded_view view = {.size = size > 0 ? size : 1, .filled = contents != NULL};
    MUST(cleat_tensor_create(context,
                             &CLEAT_TENSOR(.dtype = desc->dtype, .shape = CLEAT_SHAPE(view.size)),
                             &view.buffer));
    MUST(cleat_tensor_wrap(context, &inner, cleat_tensor_opencl_buffer(view.buffer), &view.tensor));

    size_t bytes = cleat_dtype_size(desc->dtype);
    char *elements = calloc((size_t)view.size, bytes);
    cr_assert_not_null(elements);
    for (int i = 0; i < view.size; i++) {
        int cell = contents ? cell_at(view.tensor, i) : -1;
        if (cell < 0)
            memcpy(elements + i * bytes, mark_of(&view), bytes);
        else
            element_write(contents, cell, elements + i * bytes);
    }
    cleat_status status = cleat_tensor_write(view.buffer, elements, (size_t)view.size * bytes);
    free(elements);
    MUST(status);
    return view;
}

void guarded_view_destroy(guarded_view *view) {
    cleat_tensor_destroy(view->tensor);
    cleat_tensor_destroy(view->buffer);
}

static const char *element_fault(const guarded_view *view, const reference_tensor *expected,
                                 int position, const void *element) {
    static char fault[300];
    bool marked = memcmp(element, mark_of(view), cleat_dtype_size(expected->type.dtype)) == 0;
    int cell = cell_at(view->tensor, position);
    if (cell < 0) {
        if (marked)
            return NULL;
        snprintf(fault, sizeof fault, "the guard %d elements from its start has changed",
                 position - cleat_tensor_describe(view->tensor)->offset);
        return fault;
    }
    reference_cell wanted = expected->cells[cell], actual = element_read(expected, cell, element);
    // An integer may rightly equal the mark.
    if (!(marked && isnan(actual.value)) && element_matches(expected, cell, actual))
        return NULL;
    cleat_shape index = {.rank = expected->shape.rank};
    memcpy(index.dims, reference_unravel(&expected->shape, cell).at, sizeof index.dims);
    const char *remark = marked ? " (never written)" : "";
    if (reference_is_whole(expected->type))
        snprintf(fault, sizeof fault, "element %s is %" PRId64 "%s, not %" PRId64,
                 CT_SHAPE_TEXT(&index), actual.integer, remark, wanted.integer);
    else
        snprintf(fault, sizeof fault, "element %s is %.9g%s, not %.9g within %.3g",
                 CT_SHAPE_TEXT(&index), actual.value, remark, wanted.value, wanted.error);
    return fault;
}

const char *guarded_view_fault(const guarded_view *view, const reference_tensor *expected) {
    size_t bytes = cleat_dtype_size(expected->type.dtype);
    char *elements = calloc((size_t)view->size, bytes);
    cr_assert_not_null(elements);
    cleat_status status = cleat_tensor_read(view->buffer, elements, (size_t)view->size * bytes);
    const char *fault = status == CLEAT_OK ? NULL : cleat_last_error();
    for (int i = 0; i < view->size && !fault; i++)
        fault = element_fault(view, expected, i, elements + i * bytes);
    free(elements);
    return fault;
}
