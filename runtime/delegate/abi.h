// The part of TFLite's binary interface that a delegate uses, as it is from release 2.3 on.
//
// Enumerations are ints. A struct that TFLite owns ends here with the last field that is read,
// unless it lies in an array.
#ifndef CT_DELEGATE_ABI_H
#define CT_DELEGATE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct TfLiteDelegate TfLiteDelegate;
typedef struct ct_abi_context ct_abi_context;

enum { CT_ABI_OK, CT_ABI_ERROR };

enum { CT_ABI_FLOAT32 = 1, CT_ABI_COMPLEX64 = 8, CT_ABI_FLOAT16 = 10, CT_ABI_INT4 = 18 };
enum { CT_ABI_CONSTANT = 1, CT_ABI_DYNAMIC = 4 }; // Kinds of allocation.
enum { CT_ABI_UNQUANTISED, CT_ABI_AFFINE };
enum { CT_ABI_ALLOW_DYNAMIC_TENSORS = 1 };

typedef struct ct_abi_ints {
    int count;
    int items[];
} ct_abi_ints;

typedef struct ct_abi_floats {
    int count;
    float items[];
} ct_abi_floats;

typedef struct ct_abi_affine {
    const ct_abi_floats *scales;
    const ct_abi_ints *zero_points; // One may stand for all channels.
    int axis;
} ct_abi_affine;

typedef struct ct_abi_sparse_axis {
    int compressed;
    int dense_size;
    const ct_abi_ints *segments, *indices;
} ct_abi_sparse_axis;

typedef struct ct_abi_sparsity {
    const ct_abi_ints *traversal_order, *block_map;
    const ct_abi_sparse_axis *axes;
    int axis_count;
} ct_abi_sparsity;

typedef struct ct_abi_tensor {
    int type;
    void *data;
    ct_abi_ints *shape;
    float scale;
    int zero_point;
    int allocation_kind;
    size_t bytes;
    const void *allocation;
    const char *name;
    TfLiteDelegate *delegate;
    int buffer_handle;
    bool stale;
    bool variable;
    struct {
        int kind;
        const void *parameters;
    } quantisation;
    const ct_abi_sparsity *sparsity;
    const ct_abi_ints *signature;
} ct_abi_tensor;
_Static_assert(sizeof(ct_abi_tensor) == (sizeof(void *) == 8 ? 112 : 64), "as TfLiteTensor");

// The whole of the oldest release's.
typedef struct ct_abi_node {
    const ct_abi_ints *inputs, *outputs, *intermediates, *temporaries;
    void *user_data;
    const void *builtin_data;
    const void *custom_data;
    int custom_size;
    TfLiteDelegate *delegate;
} ct_abi_node;

// The whole of the oldest release's.
typedef struct ct_abi_registration {
    void *(*create)(ct_abi_context *context, const char *parameters, size_t size);
    void (*destroy)(ct_abi_context *context, void *user_data);
    int (*prepare)(ct_abi_context *context, ct_abi_node *node);
    int (*invoke)(ct_abi_context *context, ct_abi_node *node);
    void (*profiling_string)(void);
    int code;
    const char *name;
    int version;
} ct_abi_registration;

// Nodes that one delegate node replaces, and the tensors that enter and leave them.
typedef struct ct_abi_partition {
    TfLiteDelegate *delegate;
    const ct_abi_ints *nodes, *inputs, *outputs;
} ct_abi_partition;

// One subgraph of an interpreter.
struct ct_abi_context {
    size_t tensor_count;
    int (*get_execution_plan)(ct_abi_context *context, const ct_abi_ints **nodes);
    ct_abi_tensor *tensors;
    void *subgraph;
    // Takes over `shape`.
    int (*resize_tensor)(ct_abi_context *context, ct_abi_tensor *tensor, ct_abi_ints *shape);
    void (*report_error)(ct_abi_context *context, const char *format, ...);
    void (*add_tensors)(void);
    int (*get_node)(ct_abi_context *context, int index, const ct_abi_node **node,
                    const ct_abi_registration **registration);
    void (*replace_nodes)(void); // Its type depends on the release: see release.h.
    int thread_count;
    void (*external_contexts[2])(void);
    bool allow_float16;
    void *profiler;
    void (*microcontroller_calls[5])(void);
    // The result lasts until the next call.
    int (*preview_partitions)(ct_abi_context *context, const ct_abi_ints *nodes,
                              const ct_abi_partition **partitions, int *count);
};

struct TfLiteDelegate {
    void *data;
    int (*prepare)(ct_abi_context *context, TfLiteDelegate *delegate);
    void (*buffer_handle_calls[3])(void);
    int64_t flags;
    void *later_fields[4]; // They must be zero. So far there is one, the opaque delegate's builder.
};

#endif
