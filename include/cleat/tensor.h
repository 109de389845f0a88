// Tensors: row-major, channels last, in device memory.
#ifndef CLEAT_TENSOR_H
#define CLEAT_TENSOR_H

#include <cleat/device.h>

#define CLEAT_MAX_RANK 6
#define CLEAT_MAX_TENSOR_BYTES (UINT64_C(1) << 32)

typedef enum cleat_dtype {
    CLEAT_FLOAT32 = 0,
    CLEAT_FLOAT16 = 1,
    CLEAT_INT32 = 2,
    CLEAT_UINT8 = 3,
    CLEAT_INT8 = 4,
    CLEAT_INT16 = 5,
    CLEAT_INT64 = 6,
    CLEAT_BOOL = 7,          // One byte: 0 or 1.
    CLEAT_OTHER_DTYPE = 255, // Describes a model's tensor of a type that Cleat cannot hold.
} cleat_dtype;

// NumPy's name for the type, as "float32", or "other".
CLEAT_API const char *cleat_dtype_name(cleat_dtype dtype);
// The bytes in one element, or 0 for a type that Cleat cannot hold.
CLEAT_API size_t cleat_dtype_size(cleat_dtype dtype);

// An element q of an integer tensor stands for the real number (q - zero_point) * scale. All zeros
// mean plain integers. CLEAT_BOOL and the floating-point types are never quantised.
typedef struct cleat_quantisation {
    float scale;
    int zero_point;
    // For a constant only: a scale for each index along `channel_axis`, in place of `scale`.
    const float *channel_scales;
    int channel_axis;
    const void *reserved[2]; // NULL. They are room for later schemes.
} cleat_quantisation;

// Rank 0 is a scalar. A dimension may be 0. A tensor spans fewer than 2^31 - 2^16 elements, and
// holds at most CLEAT_MAX_TENSOR_BYTES.
typedef struct cleat_shape {
    int rank;
    int dims[CLEAT_MAX_RANK];
} cleat_shape;
#define CLEAT_SHAPE(...)                                                                           \
    ((cleat_shape){(int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)), {__VA_ARGS__}})

// The product of the dimensions, or -1 for a shape that breaks the rules above.
CLEAT_API int64_t cleat_shape_elements(const cleat_shape *shape);

// Describes a tensor, or an operand of a primitive or a graph.
//
// A *row* is one run along the last axis: a matrix row, or a pixel's channels. Rows may lie apart
// in device memory. In host memory they never do: every `data` pointer in the API is dense.
//
// A copy of one that Cleat returns may be changed and passed back, so this struct never grows.
typedef struct cleat_tensor_desc {
    size_t struct_size;
    const char *name; // For messages and profiles.
    cleat_dtype dtype;
    cleat_shape shape;
    // Elements from one row's start to the next: BLAS's leading dimension, or the pixel stride.
    // Default: the last dimension.
    int row_stride;
    int offset; // Elements from the start of the buffer to the first row.
    // A new tensor's contents. For an operand, NULL means that it is supplied with each run, and
    // anything else makes it a constant, which is packed once for the kernel that reads it.
    const void *data;
    // Plans read it from their operands, and ignore it in the tensors that a run is given.
    cleat_quantisation quantisation;
} cleat_tensor_desc;
#define CLEAT_TENSOR(...) CLEAT_DESCRIPTOR(cleat_tensor_desc, __VA_ARGS__)

// Convert between a dense host array of that shape, type and quantisation, and the real numbers
// that it stands for. Integers are rounded to the nearest, and saturate.
CLEAT_API cleat_status cleat_array_to_floats(const cleat_tensor_desc *desc, const void *data,
                                             float *floats);
CLEAT_API cleat_status cleat_array_from_floats(const cleat_tensor_desc *desc, const float *floats,
                                               void *data);

typedef struct cleat_tensor cleat_tensor;

CLEAT_API cleat_status cleat_tensor_create(cleat_context *context, const cleat_tensor_desc *desc,
                                           cleat_tensor **tensor);
// Makes a tensor of part of an existing cl_mem, which is retained and not copied. The buffer must
// belong to the context's cl_context, and not be CL_MEM_WRITE_ONLY. With
// cleat_tensor_opencl_buffer, this makes views.
CLEAT_API cleat_status cleat_tensor_wrap(cleat_context *context, const cleat_tensor_desc *desc,
                                         void *opencl_buffer, cleat_tensor **tensor);
CLEAT_API void cleat_tensor_destroy(cleat_tensor *tensor);

// The tensor's description, with `row_stride` filled in and `data` NULL.
CLEAT_API const cleat_tensor_desc *cleat_tensor_describe(const cleat_tensor *tensor);
// The cl_mem, not retained.
CLEAT_API void *cleat_tensor_opencl_buffer(const cleat_tensor *tensor);

// Copy from and to dense host memory of exactly the tensor's size, after all earlier work in the
// context. Both return once the copy is done, and neither touches the gaps between rows.
CLEAT_API cleat_status cleat_tensor_write(cleat_tensor *tensor, const void *data, size_t bytes);
CLEAT_API cleat_status cleat_tensor_read(const cleat_tensor *tensor, void *data, size_t bytes);

// The same copies, without waiting for them. Until cleat_tensor_wait returns, `data` belongs to the
// copy. A tensor has one copy at a time: starting another waits for it, as destroying it does.
//
// A write first waits for the runs that were given this tensor, and then goes on while later ones
// compute: with two tensors in turn, one is filled while the other is in use. A run that is given
// the tensor waits for the write. Other views of its buffer are for the caller to order.
CLEAT_API cleat_status cleat_tensor_start_write(cleat_tensor *tensor, const void *data,
                                                size_t bytes);
// A read follows all earlier work in the context, and later work does not hold it up.
CLEAT_API cleat_status cleat_tensor_start_read(cleat_tensor *tensor, void *data, size_t bytes);
// After a read, it also reports a failed launch or a number out of range in the work before it.
CLEAT_API cleat_status cleat_tensor_wait(cleat_tensor *tensor);
// Whether the copy is still under way, so that cleat_tensor_wait would have to wait.
CLEAT_API bool cleat_tensor_is_busy(const cleat_tensor *tensor);

#endif
