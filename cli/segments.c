#include "segments.h"

#include "label_sets.h"

#include <math.h>
#include <stdlib.h>

enum { X, Y };
enum { COARSEST = 16, LARGEST_CLASS = 65535 };

typedef struct image_shape {
    int batch, height, width, channels;
} image_shape;

// A shape of rank 3 lacks its batch if the input does, and otherwise its channels.
static image_shape image_shape_of(const cleat_tensor_desc *tensor, const cleat_tensor_desc *input) {
    const int *dims = tensor->shape.dims;
    if (tensor->shape.rank == 4)
        return (image_shape){dims[0], dims[1], dims[2], dims[3]};
    if (tensor->shape.rank != 3)
        return (image_shape){0};
    return input->shape.rank == 3 ? (image_shape){1, dims[0], dims[1], dims[2]}
                                  : (image_shape){dims[0], dims[1], dims[2], 1};
}

bool segments_recognise(const cleat_tensor_desc *input, const cleat_tensor_desc *output) {
    image_shape from = image_shape_of(input, input), to = image_shape_of(output, input);
    long long skew = llabs((long long)to.height * from.width - (long long)to.width * from.height);
    return to.batch > 0 && to.channels > 0 && to.height > 1 && to.width > 1 &&
           to.height <= from.height && to.height >= from.height / COARSEST &&
           skew <= (long long)from.width + from.height;
}

static bool is_numbered(const cleat_tensor_desc *output, int channels) {
    return channels == 1 && output->dtype != CLEAT_FLOAT32 && output->dtype != CLEAT_FLOAT16 &&
           output->quantisation.scale == 0;
}

int segments_label_count(const cleat_tensor_desc *input, const cleat_tensor_desc *output,
                         const label_list *labels) {
    int channels = image_shape_of(output, input).channels;
    if (is_numbered(output, channels))
        return 0;
    return channels > 2 ? channels : labels->count > 1 ? 2 : 1;
}

static float score_of(const segment_map *map, int cell, int class_index) {
    if (map->numbered)
        return (float)(map->winners[cell] == class_index);
    if (map->channels == 1)
        return class_index ? map->values[cell] : map->cut;
    return map->values[cell * map->channels + class_index];
}

// Returns the number of classes. NaN never wins.
static int find_winners(segment_map *map) {
    int cells = map->size[X] * map->size[Y], classes = map->channels == 1 ? 2 : map->channels;
    map->cut = 0.5F;
    for (int cell = 0; map->channels == 1 && cell < cells; cell++)
        if (map->values[cell] < 0 || map->values[cell] > 1)
            map->cut = 0; // They are logits.
    map->winners = tool_allocate((size_t)cells, sizeof *map->winners);
    for (int cell = 0; cell < cells; cell++) {
        int *winner = &map->winners[cell];
        if (map->numbered) {
            *winner = (int)fminf(fmaxf(map->values[cell], 0), LARGEST_CLASS);
            classes = *winner < classes ? classes : *winner + 1;
            continue;
        }
        float best = -INFINITY;
        for (int i = 0; i < classes; i++) {
            float score = score_of(map, cell, i);
            *winner = score > best ? i : *winner;
            best = score > best ? score : best;
        }
    }
    return classes;
}

// How much of a cell's side lies in the picture.
static double coverage(const segment_map *map, int axis, int cell) {
    return fmax(0,
                fmin(cell + 1, map->start[axis] + map->span[axis]) - fmax(cell, map->start[axis]));
}

static int compare_segments(const void *first, const void *second) {
    const segment *a = first, *b = second;
    return a->share != b->share ? (a->share < b->share ? 1 : -1) : a->class_index - b->class_index;
}

// A mask's one label is for what it marks.
static const char *label_of(const segment_map *map, const label_list *labels, int class_index) {
    return labels_name(labels, class_index - (map->is_mask && labels->count == 1));
}

static void list_segments(segment_map *map, int classes, const label_list *labels) {
    map->segments = tool_allocate((size_t)classes, sizeof *map->segments);
    for (int y = 0; y < map->size[Y]; y++) {
        double height = coverage(map, Y, y) / (map->span[X] * map->span[Y]);
        for (int x = 0; x < map->size[X]; x++)
            map->segments[map->winners[y * map->size[X] + x]].share += coverage(map, X, x) * height;
    }
    for (int i = 0; i < classes; i++)
        if (map->segments[i].share > 0)
            map->segments[map->segment_count++] =
                (segment){i, label_of(map, labels, i), map->segments[i].share};
    qsort(map->segments, (size_t)map->segment_count, sizeof *map->segments, compare_segments);
    const char *first = label_of(map, labels, 0);
    map->has_background = map->is_mask || !first || labels_is_background(first);
}

segment_map segments_read(const cleat_plan *plan, const void *array, const run_input *source,
                          const label_list *labels) {
    const cleat_tensor_desc *input = cleat_plan_input(plan, 0),
                            *output = cleat_plan_output(plan, 0);
    image_shape from = image_shape_of(input, input), to = image_shape_of(output, input);
    resample_target target = {from.width, from.height,
                              .letterbox = source->is_picture && source->applied.letterbox};
    cleat_area area = resample_area(&target, source->width, source->height);
    double across = (double)to.width / from.width, down = (double)to.height / from.height;
    segment_map map = {.size = {to.width, to.height},
                       .channels = to.channels,
                       .numbered = is_numbered(output, to.channels),
                       .start = {area.x * across, area.y * down},
                       .span = {area.width * across, area.height * down}};
    map.is_mask = !map.numbered && map.channels <= 2;
    map.values = tool_allocate((size_t)cleat_shape_elements(&output->shape), sizeof *map.values);
    cleat_array_to_floats(output, array, map.values);
    list_segments(&map, find_winners(&map), labels);
    return map;
}

void segments_free(segment_map *map) {
    free(map->values);
    free(map->winners);
    free(map->segments);
}

// Only the winners of the four cells round the point compete.
int segments_class_at(const segment_map *map, double x, double y) {
    int cells[4] = {0};
    float weights[4] = {1, 1, 1, 1};
    for (int axis = X; axis <= Y; axis++) {
        double at = map->start[axis] + (axis == X ? x : y) * map->span[axis] - 0.5;
        int low = at < 0 ? 0 : (int)at, high = low + 1 < map->size[axis] ? low + 1 : low;
        float share = at < 0 ? 0 : (float)(at - low);
        for (int corner = 0; corner < 4; corner++) {
            bool is_high = corner >> axis & 1;
            cells[corner] += (is_high ? high : low) * (axis == X ? 1 : map->size[X]);
            weights[corner] *= is_high ? share : 1 - share;
        }
    }
    int winner = map->winners[cells[0]];
    for (int corner = 1; corner < 4; corner++) {
        int rival = map->winners[cells[corner]];
        float lead = 0;
        for (int i = 0; rival != winner && i < 4; i++)
            lead += weights[i] * (score_of(map, cells[i], rival) - score_of(map, cells[i], winner));
        winner = lead > 0 ? rival : winner;
    }
    return winner;
}
