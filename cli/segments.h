// Reading a segmenter's output: a map with a score for each class, one mask, or class numbers.
#ifndef CLI_SEGMENTS_H
#define CLI_SEGMENTS_H

#include "inputs.h"
#include "labels.h"

typedef struct segment {
    int class_index;
    const char *label; // May be NULL.
    double share;      // Of the picture.
} segment;

typedef struct segment_map {
    int size[2]; // Pairs are {x, y}.
    int channels;
    bool numbered;            // Its values are the classes themselves.
    bool is_mask;             // One or two channels tell class 1 from the background.
    float cut;                // Above it, a lone channel means class 1.
    double start[2], span[2]; // The picture's part of the map, in cells.
    float *values;
    int *winners;      // Each cell's class.
    segment *segments; // The classes in the picture, largest first.
    int segment_count;
    bool has_background; // Class 0 is whatever is left.
} segment_map;

// Whether the output has the input's proportions, and at least a sixteenth of its height.
bool segments_recognise(const cleat_tensor_desc *input, const cleat_tensor_desc *output);
// The number of labels that would name its classes, or 0 if that is unknown.
int segments_label_count(const cleat_tensor_desc *input, const cleat_tensor_desc *output,
                         const label_list *labels);

segment_map segments_read(const cleat_plan *plan, const void *array, const run_input *source,
                          const label_list *labels);
void segments_free(segment_map *map);

// The class at a point, given in shares of the picture's width and height. Scores are interpolated,
// so that a coarse map has smooth edges.
int segments_class_at(const segment_map *map, double x, double y);

#endif
