#include "base/descriptor.h"

#include <string.h>

// No descriptor comes near this, so a larger size is an uninitialised one.
enum { LARGEST_SIZE = 4096 };

static cleat_status read_size(const void *given, size_t *size) {
    memcpy(size, given, sizeof *size);
    if (*size <= sizeof *size || *size > LARGEST_SIZE)
        return CT_INVALID("a descriptor's struct_size is %zu: fill the descriptor in through its "
                          "CLEAT_* macro, or set the field to the struct's size",
                          *size);
    return CLEAT_OK;
}

cleat_status ct_read_descriptor(void *copy, size_t size, const void *given) {
    memset(copy, 0, size);
    if (given) {
        size_t given_size;
        CT_TRY(read_size(given, &given_size));
        for (size_t i = size; i < given_size; i++)
            if (((const char *)given)[i] != 0)
                return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                               "a descriptor sets a field that Cleat %s does not have: upgrade "
                               "the library to the version of the headers",
                               cleat_version());
        memcpy(copy, given, given_size < size ? given_size : size);
    }
    memcpy(copy, &size, sizeof size);
    return CLEAT_OK;
}

cleat_status ct_write_descriptor(void *given, const void *source, size_t size) {
    size_t given_size;
    CT_TRY(read_size(given, &given_size));
    size_t shared = given_size < size ? given_size : size;
    memcpy((char *)given + sizeof size, (const char *)source + sizeof size, shared - sizeof size);
    return CLEAT_OK;
}
