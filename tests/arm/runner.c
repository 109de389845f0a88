// Runs each test whose SUITE/NAME matches one of the patterns given, in a process of its own.
#include "arm/criterion/criterion.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PASSED = 70, FAILED, SKIPPED }; // Not 0, so that a stray exit() does not pass.

static runner_entry *entries;
static const runner_entry *running;
static bool failed;

void runner_add(runner_entry *entry) {
    entry->next = entries;
    entries = entry;
}

void runner_note(const char *what, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s:", what);
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
}

void runner_fail(void) {
    failed = true;
}

static const runner_entry *suite_of(const runner_entry *test) {
    static const runner_entry plain;
    for (const runner_entry *entry = entries; entry; entry = entry->next)
        if (!entry->name && strcmp(entry->suite, test->suite) == 0)
            return entry;
    return &plain;
}

static void call(void (*function)(void)) {
    if (function)
        function();
}

void runner_stop(bool skipped) {
    const runner_entry *test = running;
    running = NULL; // An assertion may fail in the clean-up too.
    if (test) {
        call(test->fini);
        call(suite_of(test)->fini);
    }
    fflush(stdout);
    _exit(failed ? FAILED : skipped ? SKIPPED : PASSED);
}

static int run(const runner_entry *test) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        running = test;
        call(suite_of(test)->init);
        call(test->init);
        test->body();
        runner_stop(false);
    }
    int status;
    bool exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    return exited ? WEXITSTATUS(status) : FAILED;
}

static bool run_matches(const char *pattern) {
    int passed = 0, skipped = 0, failures = 0;
    for (const runner_entry *test = entries; test; test = test->next) {
        char name[200];
        snprintf(name, sizeof name, "%s/%s", test->suite, test->name ? test->name : "");
        if (!test->name || fnmatch(pattern, name, 0) != 0)
            continue;
        int outcome = run(test);
        passed += outcome == PASSED;
        skipped += outcome == SKIPPED;
        if (outcome != PASSED && outcome != SKIPPED) {
            printf("FAILED: %s\n", name);
            failures++;
        }
    }
    printf("%s: %d passed, %d skipped, %d failed\n", pattern, passed, skipped, failures);
    return failures == 0 && passed + skipped > 0;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s 'SUITE/NAME'...   with * as a wildcard\n", argv[0]);
        return 2;
    }
    bool right = true;
    for (int i = 1; i < argc; i++)
        right &= run_matches(argv[i]);
    return !right;
}
