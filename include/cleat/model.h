// Model files. Opening one needs no device: it reads and checks the file, and says what is in it.
#ifndef CLEAT_MODEL_H
#define CLEAT_MODEL_H

#include <cleat/graph.h>

typedef struct cleat_model_desc {
    size_t struct_size;
    // A .tflite file or a Darknet .cfg. With `data`, it is only the name that messages use, and may
    // be NULL.
    const char *path;
    const void *data; // The file's contents, which are copied.
    size_t size;
    // Likewise a Darknet model's .weights file. Without one, the model can be described and its
    // graph's memory found, but it cannot be compiled.
    const char *weights_path;
    const void *weights_data;
    size_t weights_size;
} cleat_model_desc;
#define CLEAT_MODEL(...) CLEAT_DESCRIPTOR(cleat_model_desc, __VA_ARGS__)

typedef struct cleat_model cleat_model;

// A damaged or inconsistent file gives CLEAT_ERROR_FILE. A valid model that needs something Cleat
// lacks does open: its info lists all that is missing.
CLEAT_API cleat_status cleat_model_open(const cleat_model_desc *desc, cleat_model **model);
CLEAT_API void cleat_model_destroy(cleat_model *model);

typedef struct cleat_model_info {
    const char *format; // "tflite" or "darknet"
    int input_count;
    int output_count;
    int operator_count;    // Kinds of operator.
    int unsupported_count; // 0 if the model can run.
} cleat_model_info;

typedef struct cleat_model_operator_info {
    const char *name; // The format's own, as "CONV_2D".
    int count;
} cleat_model_operator_info;

// The real numbers that an input expects for a picture's black and white.
typedef struct cleat_input_range {
    float low, high;
    const char *source; // "metadata", "quantisation", "type" or "default".
} cleat_input_range;

// How to read an output that enters one of Darknet's yolo or region layers. It is [batch, rows,
// columns, anchor_count * (5 + class_count)]: each anchor has x, y, width, height, objectness and
// then the classes.
typedef struct cleat_box_head {
    int anchor_count, class_count;
    // A width and a height for each anchor: in cells for a region, else in the input's pixels.
    const float *anchors;
    bool region;
    bool softmax;    // The classes take a softmax, and not a sigmoid each.
    bool new_coords; // All values have had their sigmoid, and a size is (2 * value)^2 anchors.
    float scale_x_y;
    // Suppression subtracts (the centres' squared distance over the hull's squared diagonal) to
    // this power from the overlap. 0 for the overlap alone.
    float distance_power;
} cleat_box_head;

CLEAT_API const cleat_model_info *cleat_model_describe(const cleat_model *model);
// From here on, a pointer is NULL for an index out of range.
CLEAT_API const cleat_tensor_desc *cleat_model_input(const cleat_model *model, int index);
CLEAT_API const cleat_tensor_desc *cleat_model_output(const cleat_model *model, int index);
// An input's shape with -1 on each axis whose size the model leaves open. On those axes
// cleat_model_input holds a placeholder, usually 1.
CLEAT_API const cleat_shape *cleat_model_input_signature(const cleat_model *model, int index);
CLEAT_API const cleat_input_range *cleat_model_input_range(const cleat_model *model, int index);
// NULL for an output of any other kind.
CLEAT_API const cleat_box_head *cleat_model_output_head(const cleat_model *model, int index);
CLEAT_API const cleat_model_operator_info *cleat_model_operator(const cleat_model *model,
                                                                int index);
// One line for each thing the model needs and Cleat lacks.
CLEAT_API const char *cleat_model_unsupported(const cleat_model *model, int index);

// Builds the model's graph, which borrows the weights: destroy it before the model.
// `input_shapes` is NULL for the file's own shapes, or holds one for each input; shapes that the
// model's operators cannot take give CLEAT_ERROR_ARGUMENT. A model that cannot run gives
// CLEAT_ERROR_UNSUPPORTED.
CLEAT_API cleat_status cleat_model_create_graph(const cleat_model *model,
                                                const cleat_shape *input_shapes,
                                                cleat_graph **graph);

// Builds that graph and compiles it. The plan does not need the model.
CLEAT_API cleat_status cleat_model_compile(cleat_context *context, const cleat_model *model,
                                           const cleat_shape *input_shapes, cleat_plan **plan);

#endif
