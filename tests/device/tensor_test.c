// Copies between the host and tensors.
#include "device/rig.h"

#include <math.h>

static cleat_context *context;

static void open_context(void) {
    rig_start();
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.poison_memory = true), &context));
}

static void close_context(void) {
    cleat_context_destroy(context);
    rig_stop();
}

TestSuite(tensor, .init = open_context, .fini = close_context);

static cleat_tensor *new_tensor(cleat_tensor_desc desc) {
    cleat_tensor *tensor;
    ASSERT_OK(cleat_tensor_create(context, &desc, &tensor));
    return tensor;
}

// A view of [2, 2, 3] ends with the last byte of its buffer. Every byte has a value of its own.
static void check_view(cleat_dtype dtype, int row_stride, int offset) {
    enum { ROWS = 4, ROW = 3, GAP = 0xee };
    size_t size = cleat_dtype_size(dtype), row_bytes = ROW * size;
    int span = offset + (ROWS - 1) * row_stride + ROW;
    unsigned char dense[256], expected[256], actual[256];
    memset(expected, GAP, sizeof expected);
    cleat_tensor *view,
        *whole =
            new_tensor(CLEAT_TENSOR(.dtype = dtype, .shape = CLEAT_SHAPE(span), .data = expected));
    for (size_t i = 0; i < ROWS * row_bytes; i++) {
        dense[i] = (unsigned char)i;
        expected[(offset + i / row_bytes * row_stride) * size + i % row_bytes] = dense[i];
    }
    cleat_tensor_desc desc = CLEAT_TENSOR(.dtype = dtype, .shape = CLEAT_SHAPE(2, 2, ROW),
                                          .row_stride = row_stride, .offset = offset);
    ASSERT_OK(cleat_tensor_wrap(context, &desc, cleat_tensor_opencl_buffer(whole), &view));

    ASSERT_OK(cleat_tensor_write(view, dense, ROWS * row_bytes));
    ASSERT_OK(cleat_tensor_read(whole, actual, span * size));
    cr_expect_arr_eq(actual, expected, span * size, "writing %s, stride %d, offset %d",
                     cleat_dtype_name(dtype), row_stride, offset);
    ASSERT_OK(cleat_tensor_read(view, actual, ROWS * row_bytes));
    cr_expect_arr_eq(actual, dense, ROWS * row_bytes, "reading %s, stride %d, offset %d",
                     cleat_dtype_name(dtype), row_stride, offset);
    cleat_tensor_destroy(view);
    cleat_tensor_destroy(whole);
}

Test(tensor, copies_follow_the_row_stride_and_leave_the_gaps_alone) {
    for (int dtype = CLEAT_FLOAT32; dtype <= CLEAT_BOOL; dtype++) {
        check_view((cleat_dtype)dtype, 3, 1);
        check_view((cleat_dtype)dtype, 5, 0);
        check_view((cleat_dtype)dtype, 4, 7); // The offset is more than a row.
    }
}

Test(tensor, a_host_array_of_another_size_is_refused_with_both_sizes) {
    float data[8] = {0};
    cleat_tensor *tensor =
        new_tensor(CLEAT_TENSOR(.name = "pixels", .shape = CLEAT_SHAPE(2, 3), .row_stride = 4));
    ASSERT_FAILS(cleat_tensor_write(tensor, data, 20), CLEAT_ERROR_ARGUMENT, "20 bytes");
    ASSERT_FAILS(cleat_tensor_read(tensor, data, 32), CLEAT_ERROR_ARGUMENT, "32 bytes");
    ASSERT_HAS(cleat_last_error(), "24");
    ASSERT_HAS(cleat_last_error(), "pixels");
    ASSERT_FAILS(cleat_tensor_read(tensor, NULL, 24), CLEAT_ERROR_ARGUMENT, "NULL");

    ASSERT_OK(cleat_tensor_read(tensor, data, 24));
    for (int i = 0; i < 6; i++)
        cr_assert(isnan(data[i]), "a refused write changed the poisoned tensor");
    cleat_tensor_destroy(tensor);
}

Test(tensor, a_scalar_and_an_empty_tensor_can_be_copied) {
    float value = 0;
    cleat_tensor *scalar = new_tensor(CLEAT_TENSOR(.data = &(float){2.5F}));
    ASSERT_OK(cleat_tensor_read(scalar, &value, sizeof value));
    cr_assert_eq(value, 2.5F);
    cleat_tensor *empty = new_tensor(CLEAT_TENSOR(.shape = CLEAT_SHAPE(0, 3), .row_stride = 4));
    ASSERT_OK(cleat_tensor_write(empty, NULL, 0));
    ASSERT_OK(cleat_tensor_read(empty, NULL, 0));
    cleat_tensor_destroy(scalar);
    cleat_tensor_destroy(empty);
}

Test(tensor, an_impossible_description_is_refused) {
    const cleat_tensor_desc descs[] = {
        CLEAT_TENSOR(.name = "negative", .shape = CLEAT_SHAPE(2, -1)),
        CLEAT_TENSOR(.name = "deep", .shape = {CLEAT_MAX_RANK + 1, {1, 1, 1, 1, 1, 1}}),
        CLEAT_TENSOR(.name = "wrapping", .shape = CLEAT_SHAPE(65536, 65536)),
        CLEAT_TENSOR(.name = "overlapping", .shape = CLEAT_SHAPE(2, 3), .row_stride = 2),
        CLEAT_TENSOR(.name = "sparse", .shape = CLEAT_SHAPE(5, 3), .row_stride = 1 << 30),
        CLEAT_TENSOR(.name = "early", .shape = CLEAT_SHAPE(3), .offset = -4),
        CLEAT_TENSOR(.name = "late", .shape = CLEAT_SHAPE(3), .offset = INT32_MAX),
        CLEAT_TENSOR(.name = "untyped", .shape = CLEAT_SHAPE(3), .dtype = (cleat_dtype)99),
    };
    for (int i = 0; i < CT_COUNT(descs); i++) {
        cleat_tensor *tensor;
        cleat_status status = cleat_tensor_create(context, &descs[i], &tensor);
        cr_assert(status == CLEAT_ERROR_ARGUMENT || status == CLEAT_ERROR_UNSUPPORTED, "%s: %s",
                  descs[i].name, cleat_status_name(status));
        ASSERT_HAS(cleat_last_error(), descs[i].name);
        cr_assert_null(tensor);
    }
}
