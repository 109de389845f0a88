// All the --input files of a model, and the graph that fits their shapes.
#ifndef CLI_INPUT_SET_H
#define CLI_INPUT_SET_H

#include "inputs.h"

// It starts as {0}, and input_set_free takes it at any stage.
typedef struct input_set {
    run_input items[TOOL_LIST_SIZE];
    int count;
} input_set;

// For an input that pictures fill.
void input_set_note_fourth_channel(const cleat_model *model, int index);

// There must be a path for each of the model's inputs.
tool_status input_set_read(const cleat_model *model, const tool_list *paths,
                           const picture_options *pictures, input_set *inputs);
// An empty set gives the model's own shapes.
tool_status input_set_create_graph(const cleat_model *model, const input_set *inputs,
                                   cleat_graph **graph);
bool input_set_fits(const input_set *inputs, const cleat_plan *plan);
void input_set_free(input_set *inputs);

#endif
