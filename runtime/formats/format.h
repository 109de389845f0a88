// What the reader of a file format provides to model.c.
#ifndef CT_FORMATS_FORMAT_H
#define CT_FORMATS_FORMAT_H

#include "formats/tally.h"

#include <cleat/model.h>

enum { CT_SELECTED_BOXES, CT_SELECTED_CLASSES, CT_SELECTED_SCORES, CT_SELECTED_COUNT };

// The outputs of a model that selects its own boxes.
typedef struct ct_box_selection {
    int class_count; // 0 for any other model.
    int outputs[CT_SELECTED_COUNT];
} ct_box_selection;

typedef struct ct_model_contents {
    int input_count, output_count;
    cleat_tensor_desc *inputs, *outputs;
    cleat_shape *input_signatures;
    cleat_input_range *input_ranges;
    const cleat_box_head *heads; // One for each output, or NULL.
    ct_tally operators;          // Each operator's name.
    ct_tally unsupported;        // Each occurrence of something that Cleat lacks.
    uint64_t weights_size;       // The most that a file of weights may have, for a format with one.
    void *weighted;              // The format's own, for `read_weights`.
    const void *network;         // The format's own, for `build`.
    ct_box_selection selection;
} ct_model_contents;

const ct_model_contents *ct_contents_of(const cleat_model *model);

// Messages leave out the file's path, which model.c puts in front.
typedef struct ct_model_format {
    const char *name;
    bool (*recognises)(const void *bytes, size_t size);
    // Fills in `contents`, which starts zeroed. The bytes last as long as the arena.
    cleat_status (*read)(ct_arena *arena, const void *bytes, size_t size,
                         ct_model_contents *contents);
    // Fills an empty graph. It is called only if nothing is unsupported, with `input_shapes` NULL
    // or valid.
    cleat_status (*build)(const void *network, const cleat_shape *input_shapes, cleat_graph *graph);
    // NULL if the model's file holds its weights. It may change the bytes, which last as long as
    // the arena. They are NULL if there are too many.
    cleat_status (*read_weights)(void *weighted, void *bytes, size_t size);
} ct_model_format;

extern const ct_model_format ct_tflite_format, ct_darknet_format;

#endif
