// The memory and the kernel launches of a plan, written down before any of them exists.
#ifndef CT_OPS_SCHEDULE_H
#define CT_OPS_SCHEDULE_H

#include "base/shape.h"
#include "base/type.h"
#include "ops/target.h"

// Where a tensor lies: in a block of memory, at an offset, with a stride between its rows.
typedef struct ct_view {
    cleat_shape shape;
    int block;              // 0 for an operand that is left out.
    int offset, row_stride; // In elements, like every offset and stride.
    ct_type type;
} ct_view;

// A batch of matrices with any strides, from the start of `view`.
typedef struct ct_matrix {
    ct_view view;
    int batch, depth, columns;
    int batch_stride, depth_stride, column_stride;
} ct_matrix;

// How a matrix is packed: [batch][panel][padded_depth][width], with zeros past its ends.
typedef struct ct_packing {
    ct_matrix source;
    int width, padded_depth;
} ct_packing;

struct ct_schedule;

// How a block's values are made from the matrix `source`: a constant's by `make`, on the host, and
// any other's by the step that `emit` adds, which packs them too.
typedef struct ct_transform {
    void (*make)(const ct_matrix *source, int size, const void *data, void *values);
    ct_matrix source;
    int size;
    void (*emit)(struct ct_schedule *schedule, const struct ct_transform *transform,
                 const ct_packing *packing, const ct_view *packed, int vector);
} ct_transform;

typedef enum ct_block_kind {
    CT_SCRATCH,  // Shares memory with the blocks that are not alive at the same time.
    CT_CONSTANT, // Uploaded once.
    CT_EXTERNAL, // A tensor that each run supplies.
} ct_block_kind;

// A block that no step uses takes no memory.
typedef struct ct_block {
    ct_block_kind kind;
    const char *name;
    ct_type type;
    int64_t elements;
    const void *data;       // A constant's values; NULL for zeros.
    ct_transform transform; // What is done to them first, unless `make` is NULL.
    ct_packing packing;     // How to arrange them, unless its width is 0.
    int packed_from;        // The block that holds them unarranged.
    int external;           // Counts through the plan's inputs, then its outputs.
    // Set by the memory plan.
    int first_layer, last_layer; // -1 if no step uses it.
    uint64_t fingerprint[2];     // Of a constant.
    bool resident;               // Another plan has put it on the device.
    int buffer;
    int64_t offset; // In bytes.
} ct_block;

typedef enum ct_argument_kind {
    CT_NUMBERS,
    CT_BUFFER, // The buffer that holds `block`.
    CT_OFFSET, // From the start of `block`. It follows the block's CT_BUFFER.
    CT_FAULTS, // The context's buffer of faults.
} ct_argument_kind;

typedef struct ct_argument {
    ct_argument_kind kind;
    int block;
    int size; // In bytes.
    union {
        int32_t integers[8];
        float floats[8];
    } value;
} ct_argument;

enum { CT_MAX_ARGUMENTS = 48, CT_OPTIONS_SIZE = 1408 };

// One kernel with its arguments. It becomes one launch, or several if it is heavy.
typedef struct ct_step {
    const ct_source *source;
    char options[CT_OPTIONS_SIZE];
    ct_argument arguments[CT_MAX_ARGUMENTS];
    int argument_count;
    cleat_dtype number; // What the kernel computes in.
    bool has_int64;     // Among its tensors.
    int64_t item_count;
    int group_size;
    bool fixed_group; // Otherwise a smaller group will do, and so will spare work-items.
    double work;      // Multiply-adds, or their equal in time.
    int layer;
    ct_kernel kernel;
    // In place of a kernel, or NULL. The arguments are then its matrices' buffers and offsets.
    ct_blas_call *call;
} ct_step;

// Nothing here fails: when host memory runs out, writes go nowhere and `status` says so.
typedef struct ct_schedule {
    ct_arena *arena;
    ct_target target;
    CT_LIST(ct_block) blocks; // Block 0 is never used.
    CT_LIST(ct_step) steps;
    int zeros; // The block that ct_zeros gives out for float32.
    cleat_status status;
    ct_step spare_step;
    struct ct_inner_lists *inner_lists; // See operator.h. It may be NULL.
} ct_schedule;

void ct_schedule_start(ct_schedule *schedule, ct_arena *arena, const ct_target *target);

// A dense view of a new block.
ct_view ct_add_block(ct_schedule *schedule, const ct_block *block, const cleat_shape *shape);
ct_view ct_add_scratch(ct_schedule *schedule, ct_type type, const cleat_shape *shape);
// Gives zeroed memory for the caller to fill, or NULL when memory runs out.
void *ct_add_constant(ct_schedule *schedule, ct_type type, const cleat_shape *shape, ct_view *view);
// At least `count` elements that stand for 0.
ct_view ct_zeros(ct_schedule *schedule, ct_type type, int count);

static inline int64_t ct_block_bytes(const ct_block *block) {
    return block->elements * (int64_t)cleat_dtype_size(block->type.dtype);
}

// Whether the view's rows follow each other with no gap.
bool ct_is_dense(const ct_view *view);
// Whether each of its rows starts on a boundary of four elements.
bool ct_is_aligned(const ct_view *view);
// The strides of its axes.
void ct_axis_strides(const ct_view *view, int strides[CLEAT_MAX_RANK]);

// The step is valid until the next is added. Its arguments are passed in the kernel's order.
ct_step *ct_add_step(ct_schedule *schedule, const ct_source *source, int vector);
void ct_define(ct_step *step, const char *name, int value);
void ct_define_word(ct_step *step, const char *name, const char *word);
// ALIGNED in kernels/tensor.h, which only tells float4 kernels apart.
void ct_define_aligned(ct_step *step, int vector, bool aligned);

// Makes the kernel's `number` an int, or with `wide` a long, in place of a float.
void ct_compute_exactly(ct_step *step, bool wide);
bool ct_any_int64(const ct_view *views, int count);

// Has kernels/storage.h define the type, and gives its name there.
const char *ct_use_storage(ct_step *step, cleat_dtype dtype);

// Passes the tensor that kernels/tensor.h calls `name`, and defines its type. It has no scale for
// each channel. `use` is 0 or a sum of these.
enum { CT_WRITTEN = 1, CT_FLAT = 2 };
void ct_pass_tensor(ct_step *step, const char *name, const ct_view *view, int use);
#define ct_pass_input(step, name, view) ct_pass_tensor(step, name, view, 0)
#define ct_pass_output(step, name, view) ct_pass_tensor(step, name, view, CT_WRITTEN)
// The view as float32 or plain integers, for a kernel that only moves its elements.
ct_view ct_as_bits(const ct_view *view);
// FAULTS in kernels/tensor.h.
void ct_pass_faults(ct_step *step);
// A `number`. As an integer it rounds towards 0 and saturates.
void ct_pass_number(ct_step *step, double value);
void ct_pass_numbers(ct_step *step, const void *numbers, size_t size);
// One int or float, or a vector of 2, 4 or 8.
#define CT_PASS_INTS(step, ...)                                                                    \
    ct_pass_numbers(step, (int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}))
#define CT_PASS_FLOATS(step, ...)                                                                  \
    ct_pass_numbers(step, (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}))

// For n below 2^31, n / divisor is (mul_hi(n, result[0]) + n) >> result[1].
void ct_find_reciprocal(int divisor, uint32_t result[2]);

// For a kernel built on kernels/grid.h: covers x * y * z cells, and passes GRID_PARAMETERS.
void ct_pass_grid(const ct_schedule *schedule, ct_step *step, int x, int y, int z,
                  double cell_work);
// For a kernel built on kernels/lanes.h: gives each cell `lanes->group_rows` work-items, or one.
// There may be spare cells at the end.
void ct_share_cells(const ct_schedule *schedule, ct_step *step, const ct_tile *lanes, int cells,
                    double cell_work);

#endif
