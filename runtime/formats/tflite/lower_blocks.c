// Operators that trade blocks of pixels for channels or for batch entries. Each is a transposition
// of the image seen with six axes.
#include "formats/tflite/step.h"

#include <string.h>

enum { BATCH, HEIGHT, WIDTH, CHANNELS, IMAGE_RANK };
enum { VIEW_RANK = 6 };

static cleat_status rearrange(const ct_tflite_step *step, cleat_value value, cleat_shape view,
                              const int order[VIEW_RANK], cleat_shape result) {
    cleat_transpose_desc desc = CLEAT_TRANSPOSE(.name = step->name);
    memcpy(desc.order, order, VIEW_RANK * sizeof *order);
    CT_TRY(ct_tflite_reshaped(step, value, view, &value));
    CT_TRY(cleat_graph_transpose(step->graph, &desc, value, &value));
    return ct_tflite_reshaped(step, value, result, step->outputs);
}

// Divides the height and the width by the block, and multiplies axis `deep` by its area.
static cleat_status fold_blocks(cleat_shape *image, const int block[2], int deep) {
    for (int i = 0; i < 2; i++) {
        int *size = &image->dims[HEIGHT + i];
        if (*size % block[i] != 0)
            return CT_INVALID("blocks of %d do not divide axis %d, whose size is %d", block[i],
                              HEIGHT + i, *size);
        *size /= block[i];
        CT_TRY(ct_tflite_scale_size(&image->dims[deep], block[i]));
    }
    return CLEAT_OK;
}

// The inverse of fold_blocks.
static cleat_status unfold_blocks(cleat_shape *image, const int block[2], int deep) {
    if (image->dims[deep] % ((int64_t)block[0] * block[1]) != 0)
        return CT_INVALID("axis %d, whose size is %d, does not fill blocks of %dx%d", deep,
                          image->dims[deep], block[0], block[1]);
    for (int i = 0; i < 2; i++) {
        image->dims[deep] /= block[i];
        CT_TRY(ct_tflite_scale_size(&image->dims[HEIGHT + i], block[i]));
    }
    return CLEAT_OK;
}

// [batch, rows of blocks, block height, columns of blocks, block width, channels]
static cleat_shape blocked_view(const cleat_shape *image, const int block[2]) {
    const int *dims = image->dims;
    return CLEAT_SHAPE(dims[BATCH], dims[HEIGHT] / block[0], block[0], dims[WIDTH] / block[1],
                       block[1], dims[CHANNELS]);
}

// ---- Blocks and channels ----

static const int swap_middle_axes[VIEW_RANK] = {0, 1, 3, 2, 4, 5};

static cleat_status read_square_block(const ct_tflite_step *step, int block[2]) {
    int rank = ct_tflite_input_shape(step, 0).rank;
    if (rank != IMAGE_RANK)
        return CT_INVALID("its input has rank %d, but must have rank 4", rank);
    block[0] = block[1] = step->options->block_size;
    return ct_tflite_require_positive("block", block);
}

cleat_status ct_tflite_space_to_depth(const ct_tflite_step *step) {
    int block[2];
    CT_TRY(read_square_block(step, block));
    cleat_shape image = ct_tflite_input_shape(step, 0), result = image;
    CT_TRY(fold_blocks(&result, block, CHANNELS));
    return rearrange(step, step->inputs[0], blocked_view(&image, block), swap_middle_axes, result);
}

cleat_status ct_tflite_depth_to_space(const ct_tflite_step *step) {
    int block[2];
    CT_TRY(read_square_block(step, block));
    cleat_shape image = ct_tflite_input_shape(step, 0), result = image;
    CT_TRY(unfold_blocks(&result, block, CHANNELS));
    cleat_shape view = CLEAT_SHAPE(image.dims[BATCH], image.dims[HEIGHT], image.dims[WIDTH],
                                   block[0], block[1], result.dims[CHANNELS]);
    return rearrange(step, step->inputs[0], view, swap_middle_axes, result);
}

// ---- Blocks and the batch ----

// A tensor of rank 3 is an image one pixel wide.
static cleat_shape as_image(cleat_shape shape) {
    return shape.rank == IMAGE_RANK ? shape
                                    : CLEAT_SHAPE(shape.dims[0], shape.dims[1], 1, shape.dims[2]);
}

static cleat_shape with_rank(cleat_shape image, int rank) {
    return rank == IMAGE_RANK
               ? image
               : CLEAT_SHAPE(image.dims[BATCH], image.dims[HEIGHT], image.dims[CHANNELS]);
}

// Reads the block, and the padding or cropping, which it puts at the spatial axes of `margins`.
static cleat_status read_blocking(const ct_tflite_step *step, int block[2],
                                  cleat_pad_desc *margins) {
    int rank = ct_tflite_input_shape(step, 0).rank;
    if (rank != 3 && rank != IMAGE_RANK)
        return CT_TFLITE_LACKING("tensors of a rank other than 3 or 4");
    ct_tflite_list sizes;
    CT_TRY(ct_tflite_counted_list(step, 1, "block sizes", rank - 2, &sizes));
    block[0] = sizes.items[0];
    block[1] = rank == IMAGE_RANK ? sizes.items[1] : 1;
    CT_TRY(ct_tflite_require_positive_operand("block", block));
    return ct_tflite_input_margins(step, 2, rank - 2, &margins->before[HEIGHT],
                                   &margins->after[HEIGHT]);
}

static bool has_margins(const cleat_pad_desc *margins) {
    return margins->before[HEIGHT] > 0 || margins->after[HEIGHT] > 0 ||
           margins->before[WIDTH] > 0 || margins->after[WIDTH] > 0;
}

cleat_status ct_tflite_space_to_batch(const ct_tflite_step *step) {
    static const int order[VIEW_RANK] = {2, 4, 0, 1, 3, 5};
    int block[2];
    cleat_pad_desc padding = CLEAT_PAD(.name = step->name);
    CT_TRY(read_blocking(step, block, &padding));
    cleat_value padded = step->inputs[0];
    if (has_margins(&padding))
        CT_TRY(cleat_graph_pad(step->graph, &padding, padded, &padded));
    cleat_shape given = ct_tflite_value_shape(step, padded);
    cleat_shape image = as_image(given), result = image;
    CT_TRY(fold_blocks(&result, block, BATCH));
    return rearrange(step, padded, blocked_view(&image, block), order,
                     with_rank(result, given.rank));
}

static cleat_status crop(const ct_tflite_step *step, const cleat_pad_desc *margins) {
    cleat_slice_desc desc =
        CLEAT_SLICE(.name = step->name, .shape = ct_tflite_value_shape(step, step->outputs[0]));
    for (int axis = HEIGHT; axis < desc.shape.rank - 1; axis++) {
        int before = margins->before[axis], after = margins->after[axis];
        int size = desc.shape.dims[axis];
        if (after > size - before)
            return CT_INVALID("it crops %d and %d from axis %d, whose size is %d", before, after,
                              axis, size);
        desc.shape.dims[axis] = size - before - after;
        desc.start[axis] = desc.shape.dims[axis] > 0 ? before : 0;
    }
    return cleat_graph_slice(step->graph, &desc, step->outputs[0], step->outputs);
}

cleat_status ct_tflite_batch_to_space(const ct_tflite_step *step) {
    static const int order[VIEW_RANK] = {2, 3, 0, 4, 1, 5};
    int block[2];
    cleat_pad_desc cropping = CLEAT_PAD(.name = step->name);
    CT_TRY(read_blocking(step, block, &cropping));
    cleat_shape given = ct_tflite_input_shape(step, 0);
    cleat_shape image = as_image(given), result = image;
    CT_TRY(unfold_blocks(&result, block, BATCH));
    cleat_shape view = CLEAT_SHAPE(block[0], block[1], result.dims[BATCH], image.dims[HEIGHT],
                                   image.dims[WIDTH], image.dims[CHANNELS]);
    CT_TRY(rearrange(step, step->inputs[0], view, order, with_rank(result, given.rank)));
    return has_margins(&cropping) ? crop(step, &cropping) : CLEAT_OK;
}
