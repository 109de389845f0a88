#include "formats/tflite/sparsity.h"

#include "base/numbers.h"
#include "base/shape.h"

#include <string.h>

#define DAMAGED(...) CT_FAIL(CLEAT_ERROR_FILE, __VA_ARGS__)

enum { MOST_LEVELS = 2 * CLEAT_MAX_RANK };

// By level: how many places it has, and how far apart they lie among the dense elements.
typedef struct tree_layout {
    int sizes[MOST_LEVELS], strides[MOST_LEVELS];
} tree_layout;

// Finds the level of each axis, those of a block included.
static cleat_status find_levels(const ct_tflite_sparsity *sparsity, int rank,
                                int levels[MOST_LEVELS]) {
    int count = sparsity->level_count;
    if (sparsity->block_map.count > rank || count != rank + sparsity->block_map.count ||
        count != sparsity->traversal_order.count)
        return DAMAGED("its sparse form has %d levels, which does not fit its axes and blocks",
                       count);
    bool seen[MOST_LEVELS] = {false};
    for (int level = 0; level < count; level++) {
        int axis = sparsity->traversal_order.items[level];
        if (axis < 0 || axis >= count || seen[axis])
            return DAMAGED("the order of its sparse form does not name each axis once");
        seen[axis] = true;
        levels[axis] = level;
    }
    return CLEAT_OK;
}

static cleat_status lay_out(const ct_tflite_sparsity *sparsity, const cleat_shape *shape,
                            tree_layout *layout) {
    int levels[MOST_LEVELS] = {0};
    CT_TRY(find_levels(sparsity, shape->rank, levels));
    for (int axis = 0; axis < shape->rank; axis++) {
        layout->sizes[levels[axis]] = shape->dims[axis];
        layout->strides[levels[axis]] = ct_product_of_dims(shape, axis + 1, shape->rank);
    }
    for (int i = 0; i < sparsity->block_map.count; i++) {
        int axis = sparsity->block_map.items[i], inner = levels[shape->rank + i];
        int block = sparsity->levels[inner].dense_size;
        if (axis < 0 || axis >= shape->rank || block < 1 ||
            layout->sizes[levels[axis]] % block != 0)
            return DAMAGED("its sparse blocks of %d do not divide axis %d", block, axis);
        layout->sizes[inner] = block;
        layout->strides[inner] = layout->strides[levels[axis]];
        layout->sizes[levels[axis]] /= block;
        layout->strides[levels[axis]] *= block;
    }
    return CLEAT_OK;
}

// Turns the number of nodes above a level into the number in it.
static cleat_status check_level(const ct_tflite_level *level, int size, int64_t *nodes) {
    if (!level->compressed) {
        if (level->dense_size != size)
            return DAMAGED("a level of its sparse form has %d places, not %d", level->dense_size,
                           size);
        *nodes = ct_saturating_product(*nodes, size);
        return CLEAT_OK;
    }
    const int *segments = level->segments.items;
    bool sound = level->segments.count - 1 == *nodes && segments[0] == 0 &&
                 segments[*nodes] == level->indices.count;
    for (int i = 1; sound && i < level->segments.count; i++)
        sound = segments[i - 1] <= segments[i];
    if (!sound)
        return DAMAGED("the segments of its sparse form do not cover its indices in order");
    for (int i = 0; i < level->indices.count; i++)
        if (level->indices.items[i] < 0 || level->indices.items[i] >= size)
            return DAMAGED("its sparse form has the index %d, in an axis of %d",
                           level->indices.items[i], size);
    *nodes = level->indices.count;
    return CLEAT_OK;
}

// Climbs from a leaf to the root. Leaves come in order, so `parents` only ever moves on.
static int dense_index(const ct_tflite_sparsity *sparsity, const tree_layout *layout, int node,
                       int parents[MOST_LEVELS]) {
    int index = 0;
    for (int i = sparsity->level_count - 1; i >= 0; i--) {
        const ct_tflite_level *level = &sparsity->levels[i];
        if (level->compressed) {
            index += level->indices.items[node] * layout->strides[i];
            while (level->segments.items[parents[i] + 1] <= node)
                parents[i]++;
            node = parents[i];
        } else {
            index += node % level->dense_size * layout->strides[i];
            node /= level->dense_size;
        }
    }
    return index;
}

cleat_status ct_tflite_densify(ct_arena *arena, const ct_tflite_sparsity *sparsity, size_t size,
                               ct_tflite_tensor *tensor) {
    cleat_shape shape = ct_tflite_describe(tensor).shape;
    if (tensor->shape.count > CLEAT_MAX_RANK || cleat_shape_elements(&shape) < 1)
        return CLEAT_OK; // It stays sparse, which is an obstacle.
    tree_layout layout = {{0}, {0}};
    CT_TRY(lay_out(sparsity, &shape, &layout));
    int64_t leaves = 1;
    for (int i = 0; i < sparsity->level_count; i++)
        CT_TRY(check_level(&sparsity->levels[i], layout.sizes[i], &leaves));
    size_t width = cleat_dtype_size(tensor->dtype);
    if (leaves > ct_elements(&shape) || (uint64_t)leaves * width != size)
        return DAMAGED("its sparse form has %lld elements of %s, but its buffer has %zu bytes",
                       (long long)leaves, tensor->type_name, size);

    char *dense = ct_allocate(arena, (size_t)ct_elements(&shape), width);
    if (!dense)
        return CT_NO_MEMORY();
    int parents[MOST_LEVELS] = {0};
    for (int leaf = 0; leaf < leaves; leaf++)
        memcpy(dense + (size_t)dense_index(sparsity, &layout, leaf, parents) * width,
               (const char *)tensor->data + (size_t)leaf * width, width);
    tensor->data = dense;
    tensor->sparse = false;
    return CLEAT_OK;
}
