#include "base/arena.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Each allocation is a chunk of its own, so that sanitizers see its bounds.
struct ct_chunk {
    union {
        struct ct_chunk *next;
        char alignment[16];
    } header;
};

void *ct_allocate(ct_arena *arena, size_t count, size_t size) {
    if (size != 0 && count > (SIZE_MAX / 2 - sizeof(struct ct_chunk)) / size)
        return NULL;
    struct ct_chunk *chunk = calloc(1, sizeof *chunk + count * size);
    if (!chunk)
        return NULL;
    chunk->header.next = arena->chunks;
    arena->chunks = chunk;
    return chunk + 1;
}

void *ct_duplicate(ct_arena *arena, const void *data, size_t count, size_t size) {
    void *copy = ct_allocate(arena, count, size);
    if (copy && count > 0)
        memcpy(copy, data, count * size);
    return copy;
}

char *ct_format(ct_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : ct_allocate(arena, (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *ct_allocate_owner(size_t size) {
    ct_arena arena = {0};
    ct_arena *owner = ct_allocate(&arena, 1, size);
    if (owner)
        *owner = arena;
    return owner;
}

void ct_arena_free(ct_arena *arena) {
    struct ct_chunk *chunk = arena->chunks;
    arena->chunks = NULL; // First, because the arena may lie in one of its chunks.
    while (chunk) {
        struct ct_chunk *next = chunk->header.next;
        free(chunk);
        chunk = next;
    }
}

void *ct_list_append(ct_arena *arena, void *items_address, int *count, int *capacity, size_t size) {
    char *items;
    memcpy(&items, items_address, sizeof items);
    if (*count == *capacity) {
        int larger = *count < 4 ? 8 : *count <= INT_MAX / 2 ? *count * 2 : 0;
        char *moved = larger ? ct_allocate(arena, (size_t)larger, size) : NULL;
        if (!moved)
            return NULL;
        if (*count > 0)
            memcpy(moved, items, (size_t)*count * size);
        items = moved;
        memcpy(items_address, &items, sizeof items);
        *capacity = larger;
    }
    return memset(items + (size_t)(*count)++ * size, 0, size);
}
