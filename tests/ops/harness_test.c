// The harness must fail what is wrong, and the reference must give values worked out on paper.
#include "base/file.h"
#include "base/numbers.h"
#include "base/system.h"
#include "ops/operators.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/view.h"

#include <math.h>
#include <string.h>

static network *net;
static cleat_context *context;

static void open_both(void) {
    net = network_create("harness", 0);
    context = watched_context_create(CLEAT_CONTEXT(.family = "generic"));
}

static void close_both(void) {
    watched_context_destroy(context);
    network_destroy(net);
}

TestSuite(harness, .init = open_both, .fini = close_both);

static cleat_value listed(cleat_shape shape, const float *values) {
    return network_operand(net, (operand_spec){.shape = shape, .values = values});
}

static void expect_fault(const char *fault, const char *words) {
    cr_assert_not_null(fault, "nothing was noticed, where \"%s\" was due", words);
    cr_expect_not_null(strstr(fault, words), "\"%s\" does not say \"%s\"", fault, words);
}

Test(harness, notices_a_product_that_is_slightly_wrong) {
    cleat_value a = network_input(net, CLEAT_SHAPE(3, 16));
    cleat_value b = network_input(net, CLEAT_SHAPE(16, 5));
    network_output(net, network_node(net, &gemm_operator, &CLEAT_GEMM(.beta = 0), OPERANDS(a, b)),
                   LAYOUT_UNALIGNED);
    cleat_plan *plan = checked_plan_create(net, context);
    cr_expect_null(run_fault(net, context, plan, 8));

    net->outputs.items[0].expected.cells[7].value += 1e-4;
    expect_fault(run_fault(net, context, plan, 8), "output 0: element [1,2]");
    cleat_plan_destroy(plan);
}

Test(harness, refuses_a_case_that_a_constant_output_would_pass) {
    cleat_value input = listed(CLEAT_SHAPE(3), (const float[]){-1, -2, -3});
    cleat_activation_desc relu = CLEAT_ACTIVATION(.activation = CLEAT_RELU);
    network_output(net, network_node(net, &activation_operator, &relu, OPERANDS(input)),
                   LAYOUT_DENSE);
    cleat_plan *plan = checked_plan_create(net, context);
    expect_fault(run_fault(net, context, plan, 8), "a constant would pass");
    cleat_plan_destroy(plan);
}

static const float four_values[] = {1, 2, 3, 4};

// A [2,2] view with a gap after each row, in the buffer: guard 0-3, rows 5-6 and 8-9, guard 10-13.
static guarded_view gapped_view(bool filled, const reference_tensor **expected) {
    *expected = &network_find(net, listed(CLEAT_SHAPE(2, 2), four_values))->expected;
    cleat_tensor_desc desc = CLEAT_TENSOR(.shape = CLEAT_SHAPE(2, 2), .row_stride = 3, .offset = 1);
    return guarded_view_create(context, &desc, filled ? *expected : NULL, 4);
}

Test(harness, notices_an_output_that_is_unwritten_or_constant) {
    const reference_tensor *expected;
    guarded_view view = gapped_view(false, &expected);
    expect_fault(guarded_view_fault(&view, expected), "never written");
    MUST(cleat_tensor_write(view.tensor, (const float[]){1, 1, 1, 1}, sizeof four_values));
    expect_fault(guarded_view_fault(&view, expected), "element [0,1] is 1, not 2");
    MUST(cleat_tensor_write(view.tensor, four_values, sizeof four_values));
    cr_expect_null(guarded_view_fault(&view, expected));
    guarded_view_destroy(&view);
}

Test(harness, notices_a_write_to_any_guard_or_gap_even_of_nan) {
    static const int outside[] = {0, 1, 2, 3, 4, 7, 10, 11, 12, 13};
    for (int i = 0; i < CT_COUNT(outside); i++) {
        const reference_tensor *expected;
        guarded_view view = gapped_view(true, &expected);
        cr_assert_null(guarded_view_fault(&view, expected));
        cleat_tensor *stray;
        MUST(cleat_tensor_wrap(context,
                               &CLEAT_TENSOR(.shape = CLEAT_SHAPE(1), .offset = outside[i]),
                               cleat_tensor_opencl_buffer(view.buffer), &stray));
        MUST(cleat_tensor_write(stray, &(float){i % 2 ? NAN : 0}, sizeof(float)));
        expect_fault(guarded_view_fault(&view, expected), "the guard");
        cleat_tensor_destroy(stray);
        guarded_view_destroy(&view);
    }
}

Test(harness, matches_nan_and_infinity_only_with_themselves) {
    cr_expect(cell_matches(reference_exact(NAN), NAN));
    cr_expect(cell_matches(reference_exact(INFINITY), INFINITY));
    cr_expect_not(cell_matches(reference_near(0, 1e30), NAN));
    cr_expect_not(cell_matches(reference_near(NAN, 1e30), 0));
    cr_expect_not(cell_matches(reference_near(INFINITY, INFINITY), 1));
}

static bool clang_accepts_source(const char *source) {
    char path[CT_PATH_SIZE];
    snprintf(path, sizeof path, "%s/harness-%lu.cl", CLEAT_BINARY_DIR, ct_process_id());
    MUST(ct_write_file(path, source, strlen(source)));
    bool accepted = clang_accepts(path, "-DVALUE=1 2>/dev/null");
    ct_remove(path);
    return accepted;
}

Test(harness, clang_holds_kernels_to_opencl_1_1) {
    if (!clang_is_installed())
        cr_skip_test("clang is not installed, so the sweep does not check kernels with it");
    cr_expect(clang_accepts_source("kernel void f(global int *p) { *p = VALUE; }"));
    cr_expect_not(clang_accepts_source("kernel void f(global int *p) { *p = popcount(VALUE); }"));
    cr_expect_not(clang_accepts_source("kernel void f(global int *p) { int unused; *p = 1; }"));
}

static void expect_values(cleat_value value, const double *values, int count) {
    const reference_tensor *tensor = &network_find(net, value)->expected;
    cr_assert_eq(tensor->count, count);
    for (int i = 0; i < count; i++)
        cr_expect_float_eq(tensor->cells[i].value, values[i], 1e-6, "element %d is %g, not %g", i,
                           tensor->cells[i].value, values[i]);
}
#define EXPECT_VALUES(value, ...)                                                                  \
    expect_values(value, (const double[]){__VA_ARGS__}, CT_COUNT(((const double[]){__VA_ARGS__})))

Test(harness, reference_gives_values_worked_out_on_paper) {
    cleat_value matrix = listed(CLEAT_SHAPE(2, 2), four_values);
    cleat_value image = listed(CLEAT_SHAPE(1, 2, 2, 1), four_values);
    EXPECT_VALUES(network_node(net, &gemm_operator, &CLEAT_GEMM(.transpose_a = true, .beta = 2),
                               OPERANDS(matrix, matrix, matrix)),
                  12, 18, 20, 28);
    EXPECT_VALUES(network_node(net, &conv2d_operator, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME),
                               OPERANDS(image, image)),
                  30, 14, 11, 4);
    cleat_pool2d_desc average = CLEAT_POOL2D(.pooling = CLEAT_POOL_AVERAGE, .window = {2, 2},
                                             .stride = {1, 1}, .padding = CLEAT_PAD_SAME);
    EXPECT_VALUES(network_node(net, &pool2d_operator, &average, OPERANDS(image)), 2.5, 3, 3.5, 4);
    average.count_padding = true;
    EXPECT_VALUES(network_node(net, &pool2d_operator, &average, OPERANDS(image)), 2.5, 1.5, 1.75,
                  1);
    cleat_resize_desc resize = CLEAT_RESIZE(.size = {1, 4}, .half_pixel_centers = true);
    EXPECT_VALUES(network_node(net, &resize_operator, &resize, OPERANDS(image)), 2, 2.25, 2.75, 3);
    cleat_value logits = listed(CLEAT_SHAPE(3), (const float[]){1000, 1001, 1002});
    EXPECT_VALUES(
        network_node(net, &softmax_operator, &CLEAT_SOFTMAX(.name = ""), OPERANDS(logits)),
        0.0900306, 0.2447285, 0.6652410);
}

static cleat_value converted(cleat_value value, cleat_dtype dtype, float scale, int zero_point) {
    cleat_convert_desc desc =
        CLEAT_CONVERT(.dtype = dtype, .quantisation = {.scale = scale, .zero_point = zero_point});
    return network_node(net, &convert_operator, &desc, OPERANDS(value));
}

Test(harness, typed_reference_gives_values_worked_out_on_paper) {
    cleat_value reals = listed(CLEAT_SHAPE(5), (const float[]){-1.25f, 0.25f, 2.9f, -300, 2051});
    EXPECT_VALUES(converted(reals, CLEAT_UINT8, 0.5f, 10), -1.5, 0.5, 3, -5, 122.5);
    EXPECT_VALUES(converted(reals, CLEAT_INT8, 0, 0), -1, 0, 2, -128, 127);
    EXPECT_VALUES(converted(reals, CLEAT_FLOAT16, 0, 0), -1.25, 0.25, 2.900390625, -300, 2052);
    cleat_value whole = converted(reals, CLEAT_INT32, 0, 0);
    EXPECT_VALUES(converted(whole, CLEAT_INT8, 0, 0), -1, 0, 2, -44, 3);
    cleat_cumsum_desc backwards = CLEAT_CUMSUM(.exclusive = true, .reverse = true);
    EXPECT_VALUES(network_node(net, &cumsum_operator, &backwards, OPERANDS(whole)), 1753, 1753,
                  1751, 2051, 0);
    cleat_value matrix = listed(CLEAT_SHAPE(2, 2), four_values);
    cleat_value picks = network_operand(
        net, (operand_spec){.shape = CLEAT_SHAPE(2), .type = I32, .integers = (int64_t[]){1, 0}});
    EXPECT_VALUES(
        network_node(net, &gather_operator, &CLEAT_GATHER(.axis = 1), OPERANDS(matrix, picks)), 2,
        1, 4, 3);
    EXPECT_VALUES(network_node(net, &gather_operator, &CLEAT_GATHER(.axis = 1, .batch_dims = 1),
                               OPERANDS(matrix, picks)),
                  2, 3);
    EXPECT_VALUES(network_node(net, &gather_operator, &CLEAT_GATHER(.coordinates = true),
                               OPERANDS(matrix, picks)),
                  3);
}

Test(harness, notices_the_last_bit_of_every_type) {
    static const type_choice types[] = {F16, BOOL8, I64, QU8, QI16};
    for (int i = 0; i < CT_COUNT(types); i++) {
        operand_spec spec = {.shape = CLEAT_SHAPE(2),
                             .type = types[i],
                             .integers = (int64_t[]){types[i] == I64 ? INT64_MAX : 1, 0}};
        const network_value *value = network_find(net, network_operand(net, spec));
        guarded_view view = guarded_view_create(context, &value->desc, &value->expected, 4);
        cr_expect_null(guarded_view_fault(&view, &value->expected));
        unsigned char bytes[2 * sizeof(int64_t)];
        size_t size = 2 * cleat_dtype_size(value->desc.dtype);
        MUST(cleat_tensor_read(view.tensor, bytes, size));
        bytes[0] ^= 1;
        MUST(cleat_tensor_write(view.tensor, bytes, size));
        expect_fault(guarded_view_fault(&view, &value->expected), "element [0]");
        guarded_view_destroy(&view);
    }
}
