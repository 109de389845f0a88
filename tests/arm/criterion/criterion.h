// The part of Criterion that the tests use, for cross builds. Debian has no Criterion for 32-bit
// ARM, and it starts each test with exec, which leaves an emulator. runner.c forks instead.
#ifndef TESTS_ARM_CRITERION_H
#define TESTS_ARM_CRITERION_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct runner_entry {
    const char *suite;
    const char *name; // NULL in the entry of a whole suite.
    void (*body)(void), (*init)(void), (*fini)(void);
    double timeout; // Ignored: an emulator is slow.
    struct runner_entry *next;
} runner_entry;

void runner_add(runner_entry *entry);

__attribute__((format(printf, 2, 3))) void runner_note(const char *what, const char *format, ...);
void runner_fail(void);
_Noreturn void runner_stop(bool skipped);

#define RUNNER_ENTRY(id, ...)                                                                      \
    __attribute__((constructor)) static void id##_add(void) {                                      \
        static runner_entry entry = {__VA_ARGS__};                                                 \
        runner_add(&entry);                                                                        \
    }
#define TestSuite(suite_, ...) RUNNER_ENTRY(suite_##_suite, .suite = #suite_, __VA_ARGS__)
#define Test(suite_, name_, ...)                                                                   \
    static void suite_##_##name_##_body(void);                                                     \
    RUNNER_ENTRY(suite_##_##name_, .suite = #suite_, .name = #name_,                               \
                 .body = suite_##_##name_##_body, __VA_ARGS__)                                     \
    static void suite_##_##name_##_body(void)

#define RUNNER_TEXT(value) #value
#define RUNNER_PLACE(line) __FILE__ ":" RUNNER_TEXT(line)
#define RUNNER_CHECK(then, condition, ...)                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            runner_note(RUNNER_PLACE(__LINE__) ": " #condition, " " __VA_ARGS__);                  \
            runner_fail();                                                                         \
            then;                                                                                  \
        }                                                                                          \
    } while (0)

#define cr_log_warn(...) runner_note("warning", " " __VA_ARGS__)
#define cr_skip_test(...) (runner_note("skipped", " " __VA_ARGS__), runner_stop(true))
#define cr_assert(condition, ...) RUNNER_CHECK(runner_stop(false), condition, __VA_ARGS__)
#define cr_expect(condition, ...) RUNNER_CHECK((void)0, condition, __VA_ARGS__)

#define cr_assert_not(a, ...) cr_assert(!(a), __VA_ARGS__)
#define cr_assert_null(a, ...) cr_assert((a) == NULL, __VA_ARGS__)
#define cr_assert_not_null(a, ...) cr_assert((a) != NULL, __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_neq(a, b, ...) cr_assert((a) != (b), __VA_ARGS__)
#define cr_assert_lt(a, b, ...) cr_assert((a) < (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_geq(a, b, ...) cr_assert((a) >= (b), __VA_ARGS__)
#define cr_assert_float_eq(a, b, room, ...)                                                        \
    cr_assert(fabs((double)(a) - (b)) <= (room), __VA_ARGS__)
#define cr_assert_str_empty(a, ...) cr_assert(*(a) == 0, __VA_ARGS__)
#define cr_assert_str_eq(a, b, ...) cr_assert(strcmp(a, b) == 0, __VA_ARGS__)
#define cr_assert_str_neq(a, b, ...) cr_assert(strcmp(a, b) != 0, __VA_ARGS__)
#define cr_assert_arr_eq(a, b, size, ...) cr_assert(memcmp(a, b, size) == 0, __VA_ARGS__)
#define cr_assert_arr_neq(a, b, size, ...) cr_assert(memcmp(a, b, size) != 0, __VA_ARGS__)
#define cr_assert_fail(...) cr_assert(false, __VA_ARGS__)

#define cr_expect_not(a, ...) cr_expect(!(a), __VA_ARGS__)
#define cr_expect_null(a, ...) cr_expect((a) == NULL, __VA_ARGS__)
#define cr_expect_not_null(a, ...) cr_expect((a) != NULL, __VA_ARGS__)
#define cr_expect_eq(a, b, ...) cr_expect((a) == (b), __VA_ARGS__)
#define cr_expect_neq(a, b, ...) cr_expect((a) != (b), __VA_ARGS__)
#define cr_expect_lt(a, b, ...) cr_expect((a) < (b), __VA_ARGS__)
#define cr_expect_leq(a, b, ...) cr_expect((a) <= (b), __VA_ARGS__)
#define cr_expect_gt(a, b, ...) cr_expect((a) > (b), __VA_ARGS__)
#define cr_expect_geq(a, b, ...) cr_expect((a) >= (b), __VA_ARGS__)
#define cr_expect_float_eq(a, b, room, ...)                                                        \
    cr_expect(fabs((double)(a) - (b)) <= (room), __VA_ARGS__)
#define cr_expect_str_empty(a, ...) cr_expect(*(a) == 0, __VA_ARGS__)
#define cr_expect_str_eq(a, b, ...) cr_expect(strcmp(a, b) == 0, __VA_ARGS__)
#define cr_expect_str_neq(a, b, ...) cr_expect(strcmp(a, b) != 0, __VA_ARGS__)
#define cr_expect_arr_eq(a, b, size, ...) cr_expect(memcmp(a, b, size) == 0, __VA_ARGS__)
#define cr_expect_arr_neq(a, b, size, ...) cr_expect(memcmp(a, b, size) != 0, __VA_ARGS__)
#define cr_expect_fail(...) cr_expect(false, __VA_ARGS__)

#endif
