// Contexts under watch.
#ifndef TESTS_SUPPORT_CONTEXT_H
#define TESTS_SUPPORT_CONTEXT_H

#include <cleat/device.h>
#include <criterion/criterion.h>

// Fails the test, with Cleat's message, unless `call` succeeds.
#define MUST(call) cr_assert_eq(call, CLEAT_OK, "%s: %s", #call, cleat_last_error())

// Opens a context that poisons its memory. Only one is open at a time. A warning from Cleat, such
// as that a variant gave way to the next, fails the test, and so does any report from Oclgrind or
// LeakSanitizer.
cleat_context *watched_context_create(cleat_context_desc desc);
void watched_context_destroy(cleat_context *context);

// Whether the imitation driver poses as a real machine, as in scripts/test-profiles. A watched
// context then has that machine's own family, whichever is asked for.
bool under_a_profile(void);

bool multiplies_in_half(const cleat_context *context);

// How often a candidate has given way because the driver allows its kernel too small a work-group.
int count_oversized_kernels(void);

// From now on, closing a watched context also fails the test if clang is installed and rejects a
// program that the context built.
void watch_programs_with_clang(void);

bool clang_is_installed(void);
// Whether clang takes the file as OpenCL C 1.1 without a warning. It prints its reasons.
bool clang_accepts(const char *path, const char *options);

#endif
