// Split sums, and the tiles that the sweep's devices and small cases do not reach.
#include "device/rig.h"
#include "ops/cases.h"
#include "ops/filter_gradient.h"
#include "support/check.h"

#include <ctype.h>
#include <stdio.h>

// The real device does the work, and keeps its name.
static void pose_as_nvidia(int capability, int compute_units) {
    char machine[400];
    snprintf(machine, sizeof machine,
             "[{\"devices\": [{\"CL_DEVICE_EXTENSIONS\": \"cl_nv_device_attribute_query\", "
             "\"CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV\": %d, "
             "\"CL_DEVICE_MAX_COMPUTE_UNITS\": %d}]}]",
             capability, compute_units);
    unsetenv("CLEAT_DEVICE");
    rig_imitate(machine);
}

// The number after the "s" in a name such as local_tile/32x32t4x4k16b1s6.
static int splits_of(const char *name) {
    const char *mark = strrchr(name, 's');
    return mark && isdigit((unsigned char)mark[1]) ? (int)strtol(mark + 1, NULL, 10) : 1;
}

// No depth is a whole number of slices, and splits start in the middle of taps.
typedef struct deep_case {
    int groups, channels, filters; // The last two are those of one group.
    bool pointwise, residual, slopes;
    case_typing typing;
} deep_case;

static const deep_case deep_cases[] = {
    {2, 76, 8, .residual = true},
    {1, 71, 5, .slopes = true},
    {1, 652, 12, .pointwise = true, .typing = {.operands = {QU8, QU8, BIAS_I32}, .result = QU8}},
    {1, 68, 8, .typing = {.operands = {F16}, .result = F16, .precision = CLEAT_PRECISION_F16}},
    {1, 69, 6, .typing = {.operands = {QI8, CHANNELS_I8, F32}}},
};

static void generate_deep(network *net, int index) {
    const deep_case *row = &deep_cases[index];
    int side = row->pointwise ? 1 : 3, filters = row->groups * row->filters;
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.stride = {2, 1}, .padding = CLEAT_PAD_SAME, .groups = row->groups);
    cleat_value input = network_input(net, CLEAT_SHAPE(1, 5, 3, row->groups * row->channels));
    cleat_value filter = case_weights(net, CLEAT_SHAPE(filters, side, side, row->channels),
                                      side * side * row->channels, 0, OPERAND_CONSTANT);
    operand_list operands = OPERANDS(input, filter, case_bias(net, filters));
    if (!row->residual && !row->slopes) {
        case_end(net, &conv2d_operator, &desc, operands);
        return;
    }
    cleat_value sums = network_node(net, &conv2d_operator, &desc, operands);
    cleat_value other = row->slopes ? network_constant(net, CLEAT_SHAPE(filters))
                                    : network_input(net, network_shape(net, sums));
    case_end(net, &binary_operator, &CLEAT_BINARY(.op = row->slopes ? CLEAT_PRELU : CLEAT_ADD),
             OPERANDS(sums, other));
}

// Checks the candidate of `variant` that splits its sums the most.
static void check_split(const network *net, cleat_context *context, const char *variant) {
    cleat_plan *plan = checked_plan_create(net, context);
    const cleat_layer_info *layer = cleat_plan_layer(plan, 0);
    const char *found = "";
    for (int i = 0; i < layer->candidate_count; i++)
        if (strncmp(layer->candidates[i], variant, strlen(variant)) == 0 &&
            splits_of(layer->candidates[i]) > splits_of(found))
            found = layer->candidates[i];
    cr_assert_gt(splits_of(found), 2, "no %s has three splits\n%s", variant, net->story);
    check_candidate(net, context, found);
    cleat_plan_destroy(plan);
}

static void check_deep_cases(const char *family, const char *variant) {
    for (int i = 0; i < CT_COUNT(deep_cases); i++) {
        network_options options = {.typing = deep_cases[i].typing};
        cleat_context *context = watched_context_create(
            CLEAT_CONTEXT(.family = family, .precision = options.typing.precision));
        options.half_products = multiplies_in_half(context);
        network *net = network_draw("deep", generate_deep, i, options);
        check_split(net, context, variant);
        watched_context_destroy(context);
        network_destroy(net);
    }
}

Test(sweep, split_sums_meet_every_epilogue) {
    watch_programs_with_clang();
    check_deep_cases("amd", "local_tile");
}

Test(small, split_sums_meet_every_epilogue) {
    check_deep_cases("amd", "local_tile");
}

// An odd count of blocks of rows for any tile, and several panels.
static void generate_wide(network *net, int windowed) {
    int side = windowed ? 3 : 1, channels = windowed ? 8 : 52, filters = 132;
    cleat_value input = network_input(net, CLEAT_SHAPE(1, 15, 18, channels));
    cleat_value filter = network_weights(net, CLEAT_SHAPE(filters, side, side, channels),
                                         side * side * channels, OPERAND_INPUT);
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = CLEAT_PAD_SAME);
    network_output(net, network_node(net, &conv2d_operator, &desc, OPERANDS(input, filter)),
                   LAYOUT_DENSE);
}

Test(blocks, later_nvidia_cards_have_tiles_of_their_own) {
    for (int capability = 5; capability <= 6; capability++) {
        pose_as_nvidia(capability, 132);
        network *net = network_draw("wide", generate_wide, 1, (network_options){0});
        cleat_context *context = network_context_create(net, "nvidia");
        cleat_plan *plan = checked_plan_create(net, context);
        const cleat_layer_info *layer = cleat_plan_layer(plan, 0);
        int largest = 0;
        for (int i = 0; i < layer->candidate_count; i++) {
            largest += strstr(layer->candidates[i], "t16x8") != NULL;
            if (strstr(layer->candidates[i], "local_tile"))
                check_candidate(net, context, layer->candidates[i]);
        }
        cr_expect_eq(largest > 0, capability == 6, "compute capability %d", capability);
        cleat_plan_destroy(plan);
        watched_context_destroy(context);
        network_destroy(net);
    }
}

// By default, for a product that is never run.
static int chosen_splits(int compute_units, int rows, int columns, int depth) {
    pose_as_nvidia(9, compute_units);
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = "nvidia"));
    cleat_tensor_desc a = CLEAT_TENSOR(.shape = CLEAT_SHAPE(rows, depth));
    cleat_tensor_desc b = CLEAT_TENSOR(.shape = CLEAT_SHAPE(depth, columns));
    cleat_plan *plan;
    MUST(cleat_gemm_create(context, &CLEAT_GEMM(.beta = 0), &a, &b, NULL, NULL, &plan));
    int splits = splits_of(cleat_plan_layer(plan, 0)->variant);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    return splits;
}

Test(blocks, sums_are_split_only_where_the_device_would_idle) {
    cr_expect_geq(chosen_splits(132, 49, 256, 2304), 8);
    cr_expect_eq(chosen_splits(2, 49, 256, 2304), 1, "two compute units have work enough");
    cr_expect_eq(chosen_splits(132, 49, 256, 32), 1, "a short sum is not worth a second launch");
}

Test(small, the_tuners_tiles_are_right) {
    static const char *const names[] = {"local_tile/16x64t4x4k16b2", "local_tile/32x32t4x4k64b1d4",
                                        "local_tile/64x32t8x4k16b1d2"};
    for (int i = 0; i < CT_COUNT(names); i++) {
        network *net = network_draw("deep", generate_deep, 1 - i % 2, (network_options){0});
        cleat_context *context = network_context_create(net, "nvidia");
        check_candidate(net, context, names[i]);
        watched_context_destroy(context);
        network_destroy(net);
    }
}

// Mesa 22's rusticl allows no larger work-groups, so only these run the local tiles there.
Test(small, local_tiles_of_32_work_items_are_right) {
    static const char *const names[] = {"local_tile/32x16t4x4k8b2", "outer_local/32x16t4x4k8b2"};
    for (int i = 0; i < 4; i++) {
        bool outer = i % 2, gemm = i / 2;
        network *net = network_create("32 work-items", i);
        cleat_value x =
            network_input(net, outer ? CLEAT_SHAPE(1, 9, 7, 20) : CLEAT_SHAPE(1, 5, 7, 36));
        cleat_value y = network_input(net, outer  ? CLEAT_SHAPE(1, 9, 7, 36)
                                           : gemm ? CLEAT_SHAPE(36, 40)
                                                  : CLEAT_SHAPE(40, 3, 3, 36));
        ct_filter_gradient_desc desc = {sizeof desc, NULL, {{3, 3}, {1, 1}, {1, 1}, {1, 1}}, 1};
        if (gemm)
            case_end(net, &gemm_operator, &CLEAT_GEMM(.transpose_a = outer), OPERANDS(x, y));
        else if (outer)
            case_end(net, &filter_gradient_operator, &desc, OPERANDS(x, y));
        else
            case_end(net, &conv2d_operator, &CLEAT_CONV2D(), OPERANDS(x, y));
        cleat_context *context = network_context_create(net, "nvidia");
        check_candidate(net, context, names[outer]);
        watched_context_destroy(context);
        network_destroy(net);
    }
}

// This tile's left block is twice as tall as its rows, and two buffers would take 49664 bytes.
Test(blocks, a_tile_is_not_offered_with_more_local_memory_than_the_device_has) {
    static const char *const names[] = {"local_tile/16x64t4x4k64b1d4",
                                        "local_tile/16x64t4x4k64b2d4"};
    unsetenv("CLEAT_DEVICE");
    rig_imitate("[{\"devices\": [{\"CL_DEVICE_LOCAL_MEM_SIZE\": 49152}]}]");
    network *net = network_draw("wide", generate_wide, 0, (network_options){0});
    cleat_context *context = network_context_create(net, "nvidia");
    check_candidate(net, context, names[0]);
    MUST(cleat_context_prefer_variant(context, names[1]));
    cleat_plan *plan = checked_plan_create(net, context);
    cr_expect_str_neq(cleat_plan_layer(plan, 0)->variant, names[1]);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    network_destroy(net);
}

// ---- Intel's sub-groups ----

static void skip_without_sub_groups(void) {
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = "intel"));
    const char *extensions = cleat_context_device(context)->extensions;
    bool present = strstr(extensions, "cl_intel_subgroups") != NULL;
    watched_context_destroy(context);
    if (!present)
        cr_skip_test("this device lacks cl_intel_subgroups, which Intel's runtime for CPUs has");
}

static void pose_as_intel(const char *sizes) {
    char machine[400];
    snprintf(machine, sizeof machine,
             "[{\"devices\": [{\"CL_DEVICE_EXTENSIONS\": \"cl_intel_subgroups %s\", "
             "\"CL_DEVICE_SUB_GROUP_SIZES_INTEL\": [%s]}]}]",
             *sizes ? "cl_intel_required_subgroup_size" : "", sizes);
    unsetenv("CLEAT_DEVICE");
    rig_imitate(machine);
}

Test(blocks, sub_groups_split_their_sums) {
    skip_without_sub_groups();
    watch_programs_with_clang();
    check_deep_cases("intel", "sub_group");
}

Test(blocks, sub_groups_multiply_matrices_too) {
    skip_without_sub_groups();
    network *net = network_create("sub-group GEMM", 0);
    cleat_value a = network_input(net, CLEAT_SHAPE(2, 37, 52));
    case_end(net, &gemm_operator, &CLEAT_GEMM(),
             OPERANDS(a, network_input(net, CLEAT_SHAPE(2, 52, 70))));
    cleat_context *context = network_context_create(net, "intel");
    name_set seen = {0};
    check_every_candidate(net, context, &seen);
    cr_expect(name_set_has(&seen, "sub_group"));
    ct_arena_free(&seen.arena);
    watched_context_destroy(context);
    network_destroy(net);
}

// The sweep has only the real device's sizes.
Test(blocks, sub_groups_of_each_size_come_first_and_are_right) {
    static const char *const sizes[] = {"", "8, 16, 32", "16, 32"};
    static const char *const panels[] = {"x32t", "x32t", "x64t"};
    skip_without_sub_groups();
    for (int i = 0; i < 2 * CT_COUNT(sizes); i++) {
        pose_as_intel(sizes[i / 2]);
        network *net = network_draw("wide", generate_wide, i % 2, (network_options){0});
        cleat_context *context = network_context_create(net, "intel");
        cleat_plan *plan = checked_plan_create(net, context);
        ASSERT_HAS(cleat_plan_layer(plan, 0)->variant, "sub_group/");
        ASSERT_HAS(cleat_plan_layer(plan, 0)->variant, panels[i / 2]);
        check_plan(net, context, plan);
        cleat_plan_destroy(plan);
        watched_context_destroy(context);
        network_destroy(net);
    }
}
