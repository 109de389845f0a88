// Reading numbers from a FlexBuffer whose root is a map, and which nobody has verified.
#ifndef CT_FORMATS_FLEXBUFFER_H
#define CT_FORMATS_FLEXBUFFER_H

#include <stddef.h>

typedef enum ct_flex_result {
    CT_FLEX_FOUND,
    CT_FLEX_ABSENT, // Or null.
    CT_FLEX_NOT_A_NUMBER,
    CT_FLEX_DAMAGED,
} ct_flex_result;

// Integers, floats and booleans all count as numbers. `number` changes only if one is found.
ct_flex_result ct_flex_number(const void *bytes, size_t size, const char *key, double *number);

#endif
