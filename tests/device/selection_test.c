// Which device, and which family of kernels.
#include "device/rig.h"

RIG_SUITE(selection);

#define DEVICE(name, type, unified, units)                                                         \
    "{\"CL_DEVICE_NAME\": \"" name "\", \"CL_DEVICE_TYPE\": \"CL_DEVICE_TYPE_" #type "\","         \
    "\"CL_DEVICE_VENDOR\": \"\", \"CL_DEVICE_HOST_UNIFIED_MEMORY\": " #unified ","                 \
    "\"CL_DEVICE_MAX_COMPUTE_UNITS\": " #units "}"
#define PLATFORM(name, devices)                                                                    \
    "{\"platform\": {\"CL_PLATFORM_NAME\": \"" name "\"}, \"devices\": [" devices "]}"

// The worse the device, the more compute units it has.
#define CPU PLATFORM("Portable Computing Language", DEVICE("pthread-znver3", CPU, true, 64))
#define INTEGRATED PLATFORM("Intel(R) OpenCL", DEVICE("Intel(R) HD Graphics 620", GPU, true, 24))
#define DISCRETE PLATFORM("NVIDIA CUDA", DEVICE("GeForce 940M", GPU, false, 3))
#define LAPTOP "[" CPU "," INTEGRATED "," DISCRETE "]"
#define MALI(units) DEVICE("Mali-T628", GPU, true, units)

static int selected(const char *machine, const char *selector) {
    rig_imitate(machine);
    int index;
    ASSERT_OK(cleat_device_list_select(rig_list(), selector, &index));
    return index;
}

Test(selection, discrete_comes_before_integrated_before_cpu) {
    cr_assert_eq(selected(LAPTOP, NULL), 2);
    cr_assert_eq(selected("[" DISCRETE "," INTEGRATED "," CPU "]", NULL), 0);
    cr_assert_eq(selected("[" CPU "," INTEGRATED "]", NULL), 1);
    cr_assert_eq(selected("[" CPU "]", NULL), 0);
}

Test(selection, an_amd_apu_counts_as_integrated_whatever_its_driver_says) {
    cr_assert_eq(
        selected("[" PLATFORM("Clover", DEVICE("AMD RAVEN", GPU, false, 8)) "," DISCRETE "]", NULL),
        1);
}

Test(selection, the_larger_half_of_a_mali_t628_wins) {
    cr_assert_eq(selected("[" PLATFORM("ARM", MALI(4) "," MALI(2)) "]", NULL), 0);
    cr_assert_eq(selected("[" PLATFORM("ARM", MALI(2) "," MALI(4)) "]", NULL), 1);
    cr_assert_eq(selected("[" PLATFORM("ARM", MALI(2) "," MALI(4)) "]", "mali"), 1);
}

Test(selection, every_form_of_selector_finds_its_device) {
    static const struct {
        const char *selector;
        int index;
    } cases[] = {{"", 2},    {"0", 0},    {"1", 1},           {"gpu", 2},      {"GPU", 2},
                 {"cpu", 0}, {"940m", 2}, {"hd GRAPHICS", 1}, {"portable", 0}, {"cuda", 2}};
    for (int i = 0; i < CT_COUNT(cases); i++)
        cr_expect_eq(selected(LAPTOP, cases[i].selector), cases[i].index, "selector \"%s\"",
                     cases[i].selector);
}

Test(selection, a_selector_that_matches_nothing_is_answered_with_the_choices) {
    static const char *const selectors[] = {"2",      "-1", "4294967296", "99999999999999999999",
                                            "radeon", "cpu"};
    rig_imitate("[" INTEGRATED "," DISCRETE "]");
    for (int i = 0; i < CT_COUNT(selectors); i++) {
        int index;
        ASSERT_FAILS(cleat_device_list_select(rig_list(), selectors[i], &index),
                     CLEAT_ERROR_NO_DEVICE, selectors[i]);
        ASSERT_HAS(cleat_last_error(), "GeForce 940M");
    }
}

Test(selection, the_variable_chooses_unless_the_caller_does) {
    setenv("CLEAT_DEVICE", "intel", 1);
    cr_assert_eq(selected(LAPTOP, NULL), 1);
    cr_assert_eq(selected(LAPTOP, ""), 1);

    cleat_context *context = rig_context(NULL);
    cr_assert_eq(cleat_context_device(context)->index, 1);
    cleat_context_destroy(context);
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.device = "cpu"), &context));
    cr_assert_eq(cleat_context_device(context)->index, 0);
    cleat_context_destroy(context);

    setenv("CLEAT_DEVICE", "radeon", 1);
    ASSERT_FAILS(cleat_context_create(NULL, &context), CLEAT_ERROR_NO_DEVICE, "CLEAT_DEVICE");
}

static void assert_family(const char *asked, const char *expected) {
    cleat_context *context = rig_context(asked);
    cr_assert_str_eq(cleat_context_family(context), expected);
    cr_assert_str_eq(cleat_context_device(context)->family, "cpu");
    cleat_context_destroy(context);
}

Test(selection, any_family_can_be_forced) {
    static const char *const families[] = {"generic", "cpu",    "midgard", "bifrost", "adreno",
                                           "fermi",   "nvidia", "intel",   "amd"};
    rig_imitate("[" CPU "]");
    assert_family(NULL, "cpu");
    for (int i = 0; i < CT_COUNT(families); i++) {
        setenv("CLEAT_FAMILY", families[i], 1);
        assert_family(NULL, families[i]);
        assert_family("adreno", "adreno");
    }
}

Test(selection, an_unknown_family_is_answered_with_the_known_ones) {
    rig_imitate(NULL);
    cleat_context *context;
    ASSERT_FAILS(cleat_context_create(&CLEAT_CONTEXT(.family = "voodoo"), &context),
                 CLEAT_ERROR_ARGUMENT, "voodoo");
    for (int i = 0; cleat_family_name(i); i++)
        ASSERT_HAS(cleat_last_error(), cleat_family_name(i));
    setenv("CLEAT_FAMILY", "voodoo", 1);
    ASSERT_FAILS(cleat_context_create(NULL, &context), CLEAT_ERROR_ARGUMENT, "CLEAT_FAMILY");
    cr_assert_eq(rig_count("references"), 0);
}
