// Both kinds of problem come down to a batch of products c = a * b. In a convolution there is one
// for each group of each image: `a` is the group's filters, and `b` its patches, from im2col.
#include "peer.h"

#include "window.h"

#include <stdlib.h>
#include <string.h>

struct peer {
    const clblast *routines;
    cleat_context *context;
    gemm_shape product;
    cleat_tensor *a, *b, *c; // `b` is NULL if the patches do not fit on the device.
    cleat_tensor *scratch;   // For GEMM's padded copies. It may be NULL.

    const conv_shape *conv; // NULL for a GEMM.
    cleat_tensor *image;    // NULL if the image is its own patches, and so is `b`.
    image_shape stored;     // The image's size, with any uneven padding.
    int pad_top, pad_left;
};

// ---- The methods ----

typedef struct matrix {
    void *buffer;
    int transpose;
    size_t leading, size;
} matrix;

// The arguments of a GEMM call.
typedef struct product_call {
    int layout;
    size_t m, n, k, batch;
    matrix a, b, c;
    void *queue;
} product_call;

static void *buffer_of(const cleat_tensor *tensor) {
    return tensor ? cleat_tensor_opencl_buffer(tensor) : NULL;
}

static matrix matrix_of(const cleat_tensor *tensor, size_t rows, size_t columns, bool transposed) {
    return (matrix){buffer_of(tensor), transposed ? CLBLAST_TRANSPOSED : CLBLAST_AS_STORED,
                    transposed ? rows : columns, rows * columns};
}

// Read in column-major order, the same memory holds the transposes, and c' = b' * a'. CLBlast
// makes different copies for the two orders, and either may be the faster.
static product_call call_of(const peer *state, int layout) {
    const gemm_shape *shape = &state->product;
    size_t m = (size_t)shape->m;
    size_t n = (size_t)shape->n;
    size_t k = (size_t)shape->k;
    matrix a = matrix_of(state->a, m, k, shape->transpose_a);
    matrix b = matrix_of(state->b, k, n, shape->transpose_b);
    bool swap = layout == CLBLAST_COLUMN_MAJOR;
    return (product_call){.layout = layout,
                          .m = swap ? n : m,
                          .n = swap ? m : n,
                          .k = k,
                          .batch = (size_t)shape->batch,
                          .a = swap ? b : a,
                          .b = swap ? a : b,
                          .c = matrix_of(state->c, m, n, false),
                          .queue = cleat_context_opencl_queue(state->context)};
}

static int enqueue_gemm(const peer *state, int layout) {
    product_call call = call_of(state, layout);
    int code = 0;
    for (size_t i = 0; i < call.batch && !code; i++)
        code = state->routines->gemm(layout, call.a.transpose, call.b.transpose, call.m, call.n,
                                     call.k, 1, call.a.buffer, i * call.a.size, call.a.leading,
                                     call.b.buffer, i * call.b.size, call.b.leading, 0,
                                     call.c.buffer, i * call.c.size, call.c.leading, &call.queue,
                                     NULL, buffer_of(state->scratch));
    return code;
}

static int enqueue_batched(const peer *state, int layout) {
    product_call call = call_of(state, layout);
    return state->routines->gemm_batched(
        layout, call.a.transpose, call.b.transpose, call.m, call.n, call.k, 1, call.a.buffer, 0,
        call.a.leading, call.a.size, call.b.buffer, 0, call.b.leading, call.b.size, 0,
        call.c.buffer, 0, call.c.leading, call.c.size, call.batch, &call.queue, NULL);
}

// Of the two orders, one makes `b` the vector.
static int enqueue_gemv(const peer *state) {
    product_call call =
        call_of(state, state->product.n == 1 ? CLBLAST_ROW_MAJOR : CLBLAST_COLUMN_MAJOR);
    bool transposed = call.a.transpose == CLBLAST_TRANSPOSED;
    int code = 0;
    for (size_t i = 0; i < call.batch && !code; i++)
        code =
            state->routines->gemv(call.layout, call.a.transpose, transposed ? call.k : call.m,
                                  transposed ? call.m : call.k, 1, call.a.buffer, i * call.a.size,
                                  call.a.leading, call.b.buffer, i * call.b.size, 1, 0,
                                  call.c.buffer, i * call.c.size, 1, &call.queue, NULL);
    return code;
}

// The values for CLBLAST_WINDOWS.
#define WINDOWS_OF(state, channels)                                                                \
    CLBLAST_CROSS_CORRELATION, channels, (state)->stored.height, (state)->stored.width,            \
        (state)->conv->window, (state)->conv->window, (state)->pad_top, (state)->pad_left,         \
        (state)->conv->stride, (state)->conv->stride, 1, 1

// Channels are independent, so one call serves every group of every image.
static int enqueue_im2col(const peer *state) {
    void *queue = cleat_context_opencl_queue(state->context);
    size_t planes = (size_t)state->stored.batch * state->stored.channels;
    return state->routines->im2col(WINDOWS_OF(state, planes), buffer_of(state->image), 0,
                                   buffer_of(state->b), 0, &queue, NULL);
}

// Convgemm takes a batch, but knows no groups.
static int enqueue_convgemm(const peer *state) {
    product_call call = call_of(state, CLBLAST_ROW_MAJOR);
    void *image = buffer_of(state->image ? state->image : state->b);
    size_t channels = (size_t)(state->stored.channels / state->conv->groups);
    size_t group_size = channels * state->stored.height * state->stored.width;
    size_t at_once = state->conv->groups == 1 ? call.batch : 1;
    int code = 0;
    for (size_t i = 0; i < call.batch && !code; i += at_once)
        code = state->routines->convgemm(WINDOWS_OF(state, channels), call.m, at_once, image,
                                         i * group_size, call.a.buffer, i * call.a.size,
                                         call.c.buffer, i * call.c.size, &call.queue, NULL);
    return code;
}

typedef enum routine { GEMM, BATCHED, GEMV, CONVGEMM } routine;

static const struct {
    const char *name;
    routine routine;
    int layout;
} methods[PEER_METHOD_COUNT] = {
    {"gemm", GEMM, CLBLAST_ROW_MAJOR},
    {"gemm/columns", GEMM, CLBLAST_COLUMN_MAJOR},
    {"batched", BATCHED, CLBLAST_ROW_MAJOR},
    {"batched/columns", BATCHED, CLBLAST_COLUMN_MAJOR},
    {"gemv", GEMV, 0},
    {"convgemm", CONVGEMM, 0},
};

static bool needs_im2col(const peer *state, int method) {
    return state->image && methods[method].routine != CONVGEMM;
}

bool peer_has_method(const peer *state, int method) {
    switch (methods[method].routine) {
    case GEMM:
        return state->b != NULL;
    case BATCHED:
        return state->b && state->product.batch > 1;
    case GEMV:
        return state->b && (state->product.m == 1 || state->product.n == 1);
    default:
        return state->conv != NULL;
    }
}

tool_phrase peer_method_name(const peer *state, int method) {
    tool_phrase name;
    snprintf(name.text, sizeof name.text, "%s%s", needs_im2col(state, method) ? "im2col+" : "",
             methods[method].name);
    return name;
}

int peer_enqueue(const peer *state, int method) {
    int code = needs_im2col(state, method) ? enqueue_im2col(state) : 0;
    if (code)
        return code;
    switch (methods[method].routine) {
    case GEMM:
        return enqueue_gemm(state, methods[method].layout);
    case BATCHED:
        return enqueue_batched(state, methods[method].layout);
    case GEMV:
        return enqueue_gemv(state);
    default:
        return enqueue_convgemm(state);
    }
}

// ---- Memory ----

static cleat_tensor *create_tensor(const peer *state, const char *name, cleat_shape shape,
                                   const float *data) {
    cleat_tensor *tensor = NULL;
    cleat_tensor_desc desc = CLEAT_TENSOR(.name = name, .shape = shape, .data = data);
    if (cleat_tensor_create(state->context, &desc, &tensor) != CLEAT_OK)
        tool_note("no memory for CLBlast: %s", cleat_last_error());
    return tensor;
}

static size_t scratch_bytes(const peer *state, int layout) {
    product_call call = call_of(state, layout);
    size_t last = call.batch - 1; // A matrix at an offset needs a copy that the first does not.
    size_t bytes = 0;
    int code = state->routines->gemm_scratch(layout, call.a.transpose, call.b.transpose, call.m,
                                             call.n, call.k, last * call.a.size, call.a.leading,
                                             last * call.b.size, call.b.leading, last * call.c.size,
                                             call.c.leading, &call.queue, &bytes);
    return code ? 0 : bytes;
}

// Adds `c` and the scratch memory to a peer that has its operands, and destroys any other.
static peer *complete(peer *state, bool has_operands) {
    const gemm_shape *shape = &state->product;
    if (has_operands)
        state->c =
            create_tensor(state, "output", CLEAT_SHAPE(shape->batch, shape->m, shape->n), NULL);
    if (!state->c) {
        peer_destroy(state);
        return NULL;
    }
    size_t by_rows = scratch_bytes(state, CLBLAST_ROW_MAJOR);
    size_t by_columns = scratch_bytes(state, CLBLAST_COLUMN_MAJOR);
    size_t floats = (by_rows > by_columns ? by_rows : by_columns) / sizeof(float);
    if (floats > 0 && floats <= INT32_MAX)
        state->scratch = create_tensor(state, "scratch", CLEAT_SHAPE((int)floats), NULL);
    return state;
}

peer *peer_create_gemm(const clblast *routines, cleat_context *context, const workload *work,
                       float *const *operands) {
    const gemm_shape *shape = &work->gemm;
    peer *state = tool_allocate(1, sizeof *state);
    *state = (peer){.routines = routines, .context = context, .product = *shape};
    state->a =
        create_tensor(state, "a", CLEAT_SHAPE(shape->batch, shape->m, shape->k), operands[0]);
    state->b =
        create_tensor(state, "b", CLEAT_SHAPE(shape->batch, shape->k, shape->n), operands[1]);
    return complete(state, state->a && state->b);
}

// Uploads `source` in NCHW with the sizes of `stored`. Added rows and columns are zero, and added
// images repeat the first ones.
static cleat_tensor *create_planes(const peer *state, const char *name, const float *source,
                                   image_shape shape, image_shape stored) {
    cleat_shape planar = CLEAT_SHAPE(stored.batch, stored.channels, stored.height, stored.width);
    if (cleat_shape_elements(&planar) < 0)
        return create_tensor(state, name, planar, NULL); // It fails, and says why.
    float *planes = tool_allocate((size_t)cleat_shape_elements(&planar), sizeof *planes);
    for (int plane = 0; plane < stored.batch * stored.channels; plane++) {
        int image = plane / stored.channels % shape.batch;
        for (int y = 0; y < shape.height; y++)
            for (int x = 0; x < shape.width; x++)
                planes[(plane * stored.height + y) * stored.width + x] =
                    source[pixel_index(shape, image, y, x) + plane % stored.channels];
    }
    cleat_tensor *tensor = create_tensor(state, name, planar, planes);
    free(planes);
    return tensor;
}

// A batched GEMM steps through all three operands, so each image has its own copy of the filters.
static cleat_tensor *create_filters(const peer *state, const float *filters) {
    image_shape shape = conv_filter_shape(state->conv);
    image_shape copies = shape;
    copies.batch *= state->conv->input.batch;
    return create_planes(state, "filters", filters, shape, copies);
}

peer *peer_create_conv(const clblast *routines, cleat_context *context, const workload *work,
                       float *const *operands) {
    const conv_shape *conv = &work->conv;
    window_axis down = window_axis_of(conv->input.height, conv->window, conv->stride);
    window_axis across = window_axis_of(conv->input.width, conv->window, conv->stride);
    gemm_shape product = {.m = conv->output_channels / conv->groups,
                          .n = down.outputs * across.outputs,
                          .k = conv->input.channels / conv->groups * conv->window * conv->window,
                          .batch = conv->input.batch * conv->groups};
    peer *state = tool_allocate(1, sizeof *state);
    *state = (peer){.routines = routines, .context = context, .product = product, .conv = conv};

    // CLBlast pads both sides alike, so the odd row and column of zeros are stored in the image.
    state->pad_top = down.pad_before;
    state->pad_left = across.pad_before;
    state->stored = conv->input;
    state->stored.height += down.pad_after - down.pad_before;
    state->stored.width += across.pad_after - across.pad_before;

    cleat_tensor *image = create_planes(state, "image", operands[0], conv->input, state->stored);
    state->a = create_filters(state, operands[1]);
    if (conv->window == 1 && conv->stride == 1) {
        state->b = image;
    } else {
        state->image = image;
        state->b =
            create_tensor(state, "patches", CLEAT_SHAPE(product.batch, product.k, product.n), NULL);
    }
    return complete(state, image && state->a);
}

void peer_destroy(peer *state) {
    if (!state)
        return;
    cleat_tensor *tensors[] = {state->a, state->b, state->c, state->scratch, state->image};
    for (int i = 0; i < TOOL_COUNT(tensors); i++)
        cleat_tensor_destroy(tensors[i]);
    free(state);
}

cleat_tensor *peer_output(const peer *state) {
    return state->c;
}

void peer_convert_output(const peer *state, float *values) {
    if (!state->conv)
        return;
    size_t channels = (size_t)state->conv->output_channels;
    size_t pixels = (size_t)state->product.n;
    float *planes = tool_allocate(channels * pixels, sizeof *planes);
    for (int image = 0; image < state->conv->input.batch; image++, values += channels * pixels) {
        memcpy(planes, values, channels * pixels * sizeof *planes);
        for (size_t pixel = 0; pixel < pixels; pixel++)
            for (size_t channel = 0; channel < channels; channel++)
                values[pixel * channels + channel] = planes[channel * pixels + pixel];
    }
    free(planes);
}
