// The kernel binaries on disk.
#include "device/workload.h"

#include "base/file.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

RIG_SUITE(cache);

// Runs the product in a new context, and returns how many programs that took from source.
static long sources_built(const char *cache_dir) {
    long before = rig_count("clCreateProgramWithSource");
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.cache_dir = cache_dir), &context));
    ASSERT_OK(workload_attempt(workload_product(), context));
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
    return rig_count("clCreateProgramWithSource") - before;
}

static long fill_cache(void) {
    rig_imitate(NULL);
    long programs = sources_built(NULL);
    cr_assert_gt(programs, 0);
    return programs;
}

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(rig_path(pattern), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

Test(cache, a_second_context_compiles_nothing) {
    long programs = fill_cache();
    cr_assert_eq(count_files("cache/*"), (size_t)programs);
    cr_assert_eq(sources_built(NULL), 0);
}

Test(cache, another_driver_or_device_does_not_get_the_old_binaries) {
    long programs = fill_cache();
    rig_imitate(JSON([ {"devices" : [ {"CL_DRIVER_VERSION" : "99.1"} ]} ]));
    cr_assert_eq(sources_built(NULL), programs);
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_NAME" : "Another"} ]} ]));
    cr_assert_eq(sources_built(NULL), programs);
    cr_assert_eq(rig_count("clCreateProgramWithBinary"), 0);
    cr_assert_eq(sources_built(NULL), 0);
}

typedef enum damage { EMPTIED, HALVED, BIT_FLIPPED, DAMAGE_COUNT } damage;

static void damage_entries(damage kind) {
    glob_t found;
    cr_assert_eq(glob(rig_path("cache/*"), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        void *data;
        size_t size;
        ASSERT_OK(ct_read_file(&rig_arena, found.gl_pathv[i], SIZE_MAX, &data, &size));
        if (kind == BIT_FLIPPED)
            ((char *)data)[size / 2] ^= 1;
        else
            size = kind == HALVED ? size / 2 : 0;
        ASSERT_OK(ct_write_file(found.gl_pathv[i], data, size));
    }
    globfree(&found);
}

Test(cache, a_damaged_entry_never_reaches_the_driver_and_is_repaired) {
    long programs = fill_cache();
    for (int kind = 0; kind < DAMAGE_COUNT; kind++) {
        damage_entries((damage)kind);
        long binaries = rig_count("clCreateProgramWithBinary");
        cr_assert_eq(sources_built(NULL), programs, "damage %d", kind);
        cr_assert_eq(rig_count("clCreateProgramWithBinary"), binaries, "damage %d", kind);
        cr_assert_eq(sources_built(NULL), 0, "damage %d", kind);
    }
}

Test(cache, a_binary_that_the_driver_rejects_is_compiled_again_and_replaced) {
    long programs = fill_cache();
    glob_t found;
    struct stat old;
    cr_assert_eq(glob(rig_path("cache/*.bin"), 0, NULL, &found), 0);
    cr_assert_eq(link(found.gl_pathv[0], rig_path("old")), 0);
    globfree(&found);
    setenv("FAKECL_FAIL", "clCreateProgramWithBinary=-42", 1);
    cr_assert_eq(sources_built(NULL), programs);
    cr_assert(stat(rig_path("old"), &old) == 0 && old.st_nlink == 1, "the cache still holds it");
    // Some drivers accept any binary, and object when it is built.
    long next_build = rig_count("clBuildProgram") + 1;
    setenv("FAKECL_FAIL", ct_format(&rig_arena, "clBuildProgram=-42@%ld", next_build), 1);
    cr_assert_eq(sources_built(NULL), 1);
    cr_assert_eq(sources_built(NULL), 0);
}

Test(cache, an_unwritable_folder_costs_one_warning) {
    rig_imitate(NULL);
    rig_write("file", ""); // Permissions would not stop root, but a file in the way does.
    rig_listen(CLEAT_LOG_WARNING);
    cr_assert_gt(sources_built(rig_path("file/cache")), 0);
    ASSERT_HAS(rig_log(), rig_path("file/cache"));
    ASSERT_HAS(rig_log(), "CLEAT_CACHE_DIR");
    cr_assert_str_eq(strchr(rig_log(), '\n'), "\n", "%s", rig_log());
}

Test(cache, an_empty_name_turns_it_off) {
    rig_imitate(NULL);
    long programs = sources_built("");
    cr_assert_eq(count_files("*"), 0);
    fill_cache();
    cr_assert_eq(sources_built(""), programs);
}

static void assert_cache_dir(const char *given, const char *expected) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.cache_dir = given), &context));
    cr_assert_str_eq(cleat_context_cache_dir(context), expected);
    cleat_context_destroy(context);
}

Test(cache, its_folder_is_the_callers_then_the_variables_then_the_users) {
    assert_cache_dir(rig_path("given"), rig_path("given"));
    assert_cache_dir(NULL, rig_path("cache"));
    unsetenv("CLEAT_CACHE_DIR");
    setenv("XDG_CACHE_HOME", rig_path("xdg"), 1);
    assert_cache_dir(NULL, rig_path("xdg/cleat"));
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", rig_path("home"), 1);
    assert_cache_dir(NULL, rig_path("home/.cache/cleat"));
    unsetenv("HOME");
    assert_cache_dir(NULL, "");
}
