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

// Gives a computed value another type and shape.
void ct_redefine(ct_fusion *f, cleat_value value, ct_type type, cleat_shape shape);
// Makes `operand` the value `to`. A node that loses its last reader stops reading too.
void ct_redirect(ct_fusion *f, cleat_value *operand, cleat_value to);

// Adds what `other` does to the node's label.
void ct_join_labels(ct_fusion *f, ct_node *node, const ct_node *other);
// `producer` takes the reader's place and result. Its operation must already do the work of both.
void ct_absorb(ct_fusion *f, ct_node *producer, ct_node *reader);

// A constant that holds the elements of `value` over and over, until they fill `shape`.
cleat_value ct_repeat_constant(ct_fusion *f, cleat_value value, const cleat_shape *shape);

// ---- The rules. Each takes the later node of its pattern. ----

// fuse_pads.c. The first serves the gradient of a filter too.
void ct_fuse_pad_into_conv(ct_fusion *f, ct_node *conv);
void ct_fuse_pad_into_pool(ct_fusion *f, ct_node *pool);
// The gradient of such a max pool, and the slice that is the pad's gradient.
void ct_fuse_pad_into_pool_gradient(ct_fusion *f, ct_node *slice);
// A residual that is padded with zero channels at its end is read as it is.
void ct_fuse_pad_into_residual(ct_fusion *f, ct_node *product);

// fuse_gradients.c. A crop, which is a pad's gradient, becomes either kind's padding.
void ct_fuse_crop_into_conv(ct_fusion *f, ct_node *slice);
// An activation's gradient goes before a max pool's, where the tensors are smaller.
void ct_hoist_slope_over_pool(ct_fusion *f, ct_node *slope);

// fuse_epilogue.c. Absorbs the node into the product that it reads, where that can do its work.
void ct_fuse_into_product(ct_fusion *f, ct_node *node);
// False if the product has one already, or the shapes differ.
bool ct_take_residual(ct_fusion *f, ct_node *product, cleat_value residual);
// The later operand's product is tried first, so that neither moves far from its own input.
static inline int ct_later_side(const ct_node *binary) {
    return binary->inputs[1] > binary->inputs[0];
}

// fuse_norm.c. The same for a batch norm, which takes a residual and an activation.
void ct_fuse_into_norm(ct_fusion *f, ct_node *node);

// fuse_bytes.c. The same for 8-bit results. A look-up leaves a node that reads only constants.
void ct_fuse_byte_residual(ct_fusion *f, ct_node *sum);
void ct_fuse_lookup(ct_fusion *f, ct_node *node);

// fuse_spelled.c. Makes the node an activation, if it ends one that is spelled out after a product.
void ct_recognise_activation(ct_fusion *f, ct_node *node);

// fuse_moves.c. Reshapes, transposes and slices do not keep these from the node before them.
void ct_fuse_conversion(ct_fusion *f, ct_node *convert);
// Puts an activation, or arithmetic with a constant for each channel, before the moves that lie
// between it and a product. Returns the node in its new place, or else as it is.
ct_node *ct_hoist_to_product(ct_fusion *f, ct_node *node);

enum { CT_MOST_MOVES = 8 };

// The moves, from the last, that bring all of a product's result to one reader.
typedef struct ct_route {
    ct_node *product; // NULL if there is no such route.
    ct_node *moves[CT_MOST_MOVES];
    int count;
} ct_route;

// On the way, each element must keep its index modulo `period`.
ct_route ct_route_from_product(const ct_fusion *f, cleat_value value, int period);
// Puts an elementwise node before the route that ends in its input `side`. Returns its new place.
ct_node *ct_move_ahead(ct_fusion *f, ct_node *node, int side, const ct_route *route);

#endif
