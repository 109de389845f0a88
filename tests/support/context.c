#include "support/context.h"

#include "base/file.h"
#include "base/system.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

// Each test is a process of its own, so this is the state of one test.
static name_set programs; // As "NAME.cl: OPTIONS".
static int programs_checked;
static bool checking_programs;
static char oclgrind_log[CT_PATH_SIZE];

static void listen_to_log(cleat_log_level level, const char *message, void *user) {
    static const char prefix[] = "program ";
    (void)user;
    cr_expect_neq(level, CLEAT_LOG_WARNING, "Cleat warns: %.1000s", message);
    if (level == CLEAT_LOG_DEBUG && strncmp(message, prefix, sizeof prefix - 1) == 0)
        name_set_add(&programs, message + sizeof prefix - 1);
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
    checking_programs = clang_is_installed();
}

static void check_new_programs(void) {
    cr_assert_gt(programs.names.count, 0, "Cleat logged no program for clang to check");
    for (; programs_checked < programs.names.count; programs_checked++) {
        const char *program = programs.names.items[programs_checked];
        int name_length = (int)strcspn(program, ":");
        cr_assert_eq(program[name_length], ':', "\"%s\" names no options", program);
        char path[CT_PATH_SIZE];
        snprintf(path, sizeof path, "%s/kernels/%.*s", CLEAT_SOURCE_DIR, name_length, program);
        cr_expect(clang_accepts(path, program + name_length + 1),
                  "clang does not take this as OpenCL C 1.1: %s", program);
    }
}

// Oclgrind's reports leave the exit status alone, so they go to a file that is read afterwards.
static void redirect_oclgrind(void) {
    snprintf(oclgrind_log, sizeof oclgrind_log, "%s/oclgrind-%lu.log", CLEAT_BINARY_DIR,
             ct_process_id());
    cr_assert_eq(setenv("OCLGRIND_LOG", oclgrind_log, 1), 0);
}

static void check_oclgrind_log(void) {
    ct_arena arena = {0};
    void *reports;
    size_t size;
    MUST(ct_read_file(&arena, oclgrind_log, SIZE_MAX / 2, &reports, &size));
    ct_remove(oclgrind_log);
    cr_expect_eq(size, 0, "Oclgrind reports:\n%.3000s", (const char *)reports);
    ct_arena_free(&arena);
}

static bool is_oclgrind(const cleat_context *context) {
    return strstr(cleat_context_device(context)->name, "Oclgrind") != NULL;
}

cleat_context *watched_context_create(cleat_context_desc desc) {
    redirect_oclgrind();
    // It would override the level at which programs are logged.
    unsetenv("CLEAT_LOG");
    cleat_set_log(CLEAT_LOG_DEBUG, listen_to_log, NULL);
    desc.poison_memory = true;
    if (!getenv("CLEAT_CACHE_DIR"))
        desc.cache_dir = CLEAT_BINARY_DIR "/kernel-cache";
    cleat_context *context;
    MUST(cleat_context_create(&desc, &context));
    cr_assert(is_oclgrind(context) || !getenv("OCLGRIND_DATA_RACES"),
              "the tests were started under Oclgrind, but Cleat opened %s: set "
              "CLEAT_OPENCL_LIBRARY to liboclgrind-rt.so",
              cleat_context_device(context)->name);
    return context;
}

void watched_context_destroy(cleat_context *context) {
    bool simulated = is_oclgrind(context);
    MUST(cleat_context_finish(context));
    cleat_context_destroy(context);
    if (simulated)
        check_oclgrind_log();
    if (checking_programs)
        check_new_programs();
}
