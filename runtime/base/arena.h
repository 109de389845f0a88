// Host memory that is freed all at once. Every allocation in the library goes through here.
#ifndef CT_BASE_ARENA_H
#define CT_BASE_ARENA_H

#include "base/error.h"

// A zeroed arena is empty.
typedef struct ct_arena {
    struct ct_chunk *chunks;
} ct_arena;

// These return memory aligned for any type, which is zeroed where nothing is copied into it. When
// memory runs out or the size overflows they return NULL; a size of 0 is no failure.
void *ct_allocate(ct_arena *arena, size_t count, size_t size);
void *ct_duplicate(ct_arena *arena, const void *data, size_t count, size_t size);
CT_PRINTF(2) char *ct_format(ct_arena *arena, const char *format, ...);
#define CT_NEW(arena, type, count) ((type *)ct_allocate(arena, (size_t)(count), sizeof(type)))

// Allocates a struct whose first member is a ct_arena, inside that arena, so that
// ct_arena_free(&object->arena) frees the object too.
void *ct_allocate_owner(size_t size);

void ct_arena_free(ct_arena *arena);

// A growing array in an arena. Growth moves the items.
#define CT_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        int count, capacity;                                                                       \
    }

// Appends a zeroed item and yields its address, or NULL when memory runs out.
// NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers.
#define CT_APPEND(arena, list)                                                                     \
    ct_list_append(arena, (void *)&(list)->items, &(list)->count, &(list)->capacity,               \
                   sizeof *(list)->items)
// NOLINTEND(bugprone-sizeof-expression)
void *ct_list_append(ct_arena *arena, void *items_address, int *count, int *capacity, size_t size);

#endif
