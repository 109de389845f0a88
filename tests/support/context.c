#include "support/context.h"

#include "base/system.h"
#include "support/leaks.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Each test is a process of its own, so this is the state of one test.
static name_set programs; // As "NAME.cl: OPTIONS".
static int programs_checked, oversized_kernels;
static bool checking_programs;
static FILE *reports;
static int usual_stderr;

// scripts/test-drivers finds there which kernels and variants were reached.
static void copy_to_file(const char *message) {
    const char *path = getenv("CLEAT_TEST_LOG");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%s\n", message);
        fclose(file);
    }
}

static void listen_to_log(cleat_log_level level, const char *message, void *user) {
    static const char prefix[] = "program ";
    (void)user;
    copy_to_file(message);
    cr_expect_neq(level, CLEAT_LOG_WARNING, "Cleat warns: %.1000s", message);
    if (level == CLEAT_LOG_DEBUG && strncmp(message, prefix, sizeof prefix - 1) == 0)
        name_set_add(&programs, message + sizeof prefix - 1);
    oversized_kernels += strstr(message, "needs work-groups of") != NULL;
}

int count_oversized_kernels(void) {
    return oversized_kernels;
}

bool under_a_profile(void) {
    const char *profile = getenv("FAKECL_PROFILE");
    return profile && *profile;
}

bool multiplies_in_half(const cleat_context *context) {
    return strstr(cleat_context_device(context)->extensions, "cl_khr_fp16") != NULL;
}

// PoCL would compile each program again for its work-group size, which doubles a test's time.
__attribute__((constructor)) static void compile_programs_once(void) {
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
}

bool clang_is_installed(void) {
    return system("clang --version >/dev/null 2>&1") == 0;
}

bool clang_accepts(const char *path, const char *options) {
    char command[2 * CT_PATH_SIZE];
    snprintf(command, sizeof command,
             "clang -x cl -cl-std=CL1.1 -Xclang -finclude-default-header -fsyntax-only -Wall "
             "-Werror %s \"%s\"",
             options, path);
    return system(command) == 0;
}

void watch_programs_with_clang(void) {
    checking_programs = !under_a_profile() && clang_is_installed();
}

static void check_new_programs(void) {
    cr_assert_gt(programs.names.count, 0, "Cleat logged no program for clang to check");
    for (; programs_checked < programs.names.count; programs_checked++) {
        const char *program = programs.names.items[programs_checked];
        int name_length = (int)strcspn(program, ":");
        cr_assert_eq(program[name_length], ':', "\"%s\" names no options", program);
        if (strstr(program, "-cl-std="))
            continue; // It is for a device with a later language.
        char path[CT_PATH_SIZE];
        snprintf(path, sizeof path, "%s/kernels/%.*s", CLEAT_SOURCE_DIR, name_length, program);
        // Only its full header has Intel's functions, and only when told that the device does.
        char options[CT_PATH_SIZE / 2];
        snprintf(options, sizeof options, "%s%s", program + name_length + 1,
                 strstr(program, "sub_group.cl") ? " -cl-no-stdinc -Dcl_intel_subgroups" : "");
        cr_expect(clang_accepts(path, options), "clang does not take this as OpenCL C 1.1: %s",
                  program);
    }
}

static bool under_oclgrind(void) {
    const char *preloaded = getenv("LD_PRELOAD"), *vendors = getenv("OCL_ICD_VENDORS");
    return (preloaded && strstr(preloaded, "oclgrind")) || (vendors && strstr(vendors, "oclgrind"));
}

// Oclgrind's reports leave the exit status alone, and nothing else writes to stderr.
static void capture_reports(void) {
    reports = tmpfile();
    usual_stderr = dup(STDERR_FILENO);
    cr_assert(reports && usual_stderr >= 0 && dup2(fileno(reports), STDERR_FILENO) >= 0);
}

static void check_reports(void) {
    cr_assert_geq(dup2(usual_stderr, STDERR_FILENO), 0);
    close(usual_stderr);
    char text[3000] = "";
    rewind(reports);
    size_t size = fread(text, 1, sizeof text - 1, reports);
    fclose(reports);
    cr_expect_eq(size, 0, "Oclgrind reports:\n%s", text);
}

cleat_context *watched_context_create(cleat_context_desc desc) {
    if (under_oclgrind())
        capture_reports();
    // It would override the level at which programs are logged.
    unsetenv("CLEAT_LOG");
    cleat_set_log(CLEAT_LOG_DEBUG, listen_to_log, NULL);
    desc.poison_memory = true;
    if (under_a_profile())
        desc.family = NULL;
    if (!getenv("CLEAT_CHECK_VARIANTS"))
        desc.check_variants = CLEAT_CHECK_NEVER; // The test compares with a reference of its own.
    if (!getenv("CLEAT_CACHE_DIR"))
        desc.cache_dir = CLEAT_BINARY_DIR "/kernel-cache";
    cleat_context *context;
    MUST(cleat_context_create(&desc, &context));
    cr_assert(!under_oclgrind() ||
                  strstr(cleat_context_device(context)->driver_version, "Oclgrind"),
              "the tests were started under Oclgrind, but Cleat opened %s: set "
              "CLEAT_OPENCL_LIBRARY to liboclgrind-rt.so",
              cleat_context_device(context)->name);
    return context;
}

void watched_context_destroy(cleat_context *context) {
    MUST(cleat_context_finish(context));
    cleat_context_destroy(context);
    expect_no_leaks();
    if (under_oclgrind())
        check_reports();
    if (checking_programs)
        check_new_programs();
}
