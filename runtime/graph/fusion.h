// What the rules of fusion share. A node that absorbs a later one takes that one's place in the
// order, where every operand of both is ready.
#ifndef CT_GRAPH_FUSION_H
#define CT_GRAPH_FUSION_H

#include "graph/graph.h"

// A rule may leave a node that nothing reads. It goes when the pass ends.
typedef struct ct_fusion {
    cleat_graph *graph;
    int value_count;     // When the pass began. The two lists end there; use the functions below.
    ct_node **producers; // NULL for an input or a constant.
    int *readers;        // Outputs count too. Those of a constant are not kept up.
    bool out_of_memory;
} ct_fusion;

cleat_status ct_fusion_start(ct_fusion *f, cleat_graph *graph);
cleat_status ct_fusion_finish(ct_fusion *f);

static inline bool ct_is_float32(const ct_fusion *f, cleat_value value) {
    return ct_type_of_value(f->graph, value).dtype == CLEAT_FLOAT32;
}

ct_node *ct_producer(const ct_fusion *f, cleat_value value);
// The same, if the value has no second reader.
ct_node *ct_sole_producer(const ct_fusion *f, cleat_value value);
// The same, if the value is float32 too.
ct_node *ct_float_producer(const ct_fusion *f, cleat_value value);

// Whether the value is a constant of one float32, whose data is there.
bool ct_read_scalar(const ct_fusion *f, cleat_value value, float *number);

// Makes `operand` the value `to`. A node that loses its last reader stops reading too.
void ct_redirect(ct_fusion *f, cleat_value *operand, cleat_value to);

// Adds what `other` does to the node's label.
void ct_join_labels(ct_fusion *f, ct_node *node, const ct_node *other);
// `producer` takes the reader's place and result. Its operation must already do the work of both.
void ct_absorb(ct_fusion *f, ct_node *producer, ct_node *reader);

// A constant that holds the elements of `value` over and over, until they fill `shape`.
cleat_value ct_repeat_constant(ct_fusion *f, cleat_value value, const cleat_shape *shape);

// ---- The rules. Each takes the later node of its pattern. ----

// fuse_pads.c
void ct_fuse_pad_into_conv(ct_fusion *f, ct_node *conv);
void ct_fuse_pad_into_pool(ct_fusion *f, ct_node *pool);
// A residual that is padded with zero channels at its end is read as it is.
void ct_fuse_pad_into_residual(ct_fusion *f, ct_node *product);

// fuse_epilogue.c. These two may absorb the node into the product that it reads.
void ct_fuse_into_product(ct_fusion *f, ct_node *node);
void ct_fuse_byte_residual(ct_fusion *f, ct_node *sum);

// fuse_spelled.c. Makes the node an activation, if it ends one that is spelled out after a product.
void ct_recognise_activation(ct_fusion *f, ct_node *node);

// fuse_moves.c. Reshapes, transposes and slices do not keep these from the node before them.
void ct_fuse_conversion(ct_fusion *f, ct_node *convert);
// Puts an activation, or arithmetic with a constant for each channel, before the moves that lie
// between it and a product. Returns the node in its new place, or else as it is.
ct_node *ct_hoist_to_product(ct_fusion *f, ct_node *node);

#endif
