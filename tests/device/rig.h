// What the tests of the device layer stand on. Each test is a process of its own, so the rig may
// change the environment and keep its state in globals.
#ifndef TESTS_DEVICE_RIG_H
#define TESTS_DEVICE_RIG_H

#include "base/arena.h"
#include "base/numbers.h"
#include "support/network.h"

#include <cleat/cleat.h>
#include <criterion/criterion.h>

#include <stdlib.h>
#include <string.h>

// Its tests start with an empty scratch folder, and without Cleat's or the imitation's variables.
#define RIG_SUITE(name) TestSuite(name, .init = rig_start, .fini = rig_stop)
void rig_start(void);
void rig_stop(void);

// Freed when the test ends.
extern ct_arena rig_arena;
void rig_destroy_later(network *net);

#define ASSERT_STATUS(call, expected)                                                              \
    do {                                                                                           \
        cleat_status actual_ = (call);                                                             \
        cr_assert(actual_ == (expected), "%s gave \"%s\", not \"%s\". Last error: %s", #call,      \
                  cleat_status_name(actual_), cleat_status_name(expected), cleat_last_error());    \
    } while (0)
#define ASSERT_OK(call) ASSERT_STATUS(call, CLEAT_OK)
#define ASSERT_HAS(text, part)                                                                     \
    do {                                                                                           \
        const char *text_ = (text);                                                                \
        cr_assert(text_ &&strstr(text_, part), "no \"%s\" in: %s", part, text_ ? text_ : "NULL");  \
    } while (0)
#define ASSERT_FAILS(call, expected, part)                                                         \
    do {                                                                                           \
        ASSERT_STATUS(call, expected);                                                             \
        ASSERT_HAS(cleat_last_error(), part);                                                      \
    } while (0)

// ---- The scratch folder ----

const char *rig_path(const char *name);
// Makes the folders that lead to it, too.
void rig_write(const char *name, const char *text);

// ---- The imitation OpenCL library: see fakecl/fakecl.h ----

#define RIG_FAKECL CLEAT_BINARY_DIR "/libfakecl.so"
#define JSON(...) #__VA_ARGS__

// Puts it in front of Cleat, posing as `machine`, or as the real device if that is NULL.
void rig_imitate(const char *machine);
// The same, as a real machine with all its rules.
void rig_pose_as(const char *profile);
// Sets the pointer at `function` to the imitation's function of that name.
void rig_find(const char *name, void *function);
long rig_count(const char *name);

// ---- Cleat ----

// The list lasts until the next call, or the end of the test.
const cleat_device_list *rig_list(void);
// A context without a kernel cache. `family` may be NULL.
cleat_context *rig_context(const char *family);

// Starts to collect the messages up to `level`. rig_log gives them, one to a line.
void rig_listen(cleat_log_level level);
const char *rig_log(void);

#endif
