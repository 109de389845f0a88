// A tensor inside a larger buffer, whose other elements hold a mark, which in floating point is a
// NaN. Reading one spoils a result, and writing one shows afterwards.
#ifndef TESTS_SUPPORT_VIEW_H
#define TESTS_SUPPORT_VIEW_H

#include "reference/reference.h"

typedef struct guarded_view {
    cleat_tensor *tensor;
    cleat_tensor *buffer; // The whole of it, as a vector.
    int size;             // Of the buffer, in elements.
    bool filled;          // It started with contents, and so has an input's mark.
} guarded_view;

// `guard` elements, a multiple of 4, go before `desc->offset` and after the last row. With NULL
// `contents` the tensor itself starts as the mark too.
guarded_view guarded_view_create(cleat_context *context, const cleat_tensor_desc *desc,
                                 const reference_tensor *contents, int guard);
void guarded_view_destroy(guarded_view *view);

// Describes the first element of the buffer that is not as it should be, or returns NULL. The text
// lasts until the next call.
const char *guarded_view_fault(const guarded_view *view, const reference_tensor *expected);

#endif
