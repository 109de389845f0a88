// Text helpers that ignore the locale.
#ifndef CT_BASE_TEXT_H
#define CT_BASE_TEXT_H

#include "base/error.h"

bool ct_equal_ignoring_case(const char *a, const char *b);
bool ct_contains_ignoring_case(const char *text, const char *part);

// Appends to the string in `buffer`, and cuts what does not fit.
CT_PRINTF(3) void ct_append(char *buffer, size_t size, const char *format, ...);

// 64-bit FNV-1a. Start from CT_HASH_START, and pass the result back in to hash more.
#define CT_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t ct_hash(uint64_t hash, const void *data, size_t size);

#endif
