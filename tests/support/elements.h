// The bytes that stand for reference cells, in a tensor of any type.
#ifndef TESTS_SUPPORT_ELEMENTS_H
#define TESTS_SUPPORT_ELEMENTS_H

#include "reference/reference.h"

// Both take the position of a cell in the tensor, and the address of one element.
void element_write(const reference_tensor *tensor, int position, void *element);
reference_cell element_read(const reference_tensor *tensor, int position, const void *element);

// The whole tensor, dense.
void *elements_of(ct_arena *arena, const reference_tensor *tensor);

// As "uint8, scale 0.5, zero point 3". The text lasts until the next call.
const char *type_text(reference_type type);

#endif
