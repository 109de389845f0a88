// The helpers of runtime/base, where they meet sizes and files that they cannot trust.
#include "device/rig.h"

#include "base/descriptor.h"
#include "base/file.h"
#include "base/text.h"

#include <glob.h>
#include <sys/stat.h>

RIG_SUITE(base);

Test(base, an_allocation_whose_size_overflows_fails) {
    cr_assert_null(ct_allocate(&rig_arena, SIZE_MAX / 4 + 2, 4));
    cr_assert_null(CT_NEW(&rig_arena, float, -1));
    cr_assert_not_null(ct_allocate(&rig_arena, 0, 4));
}

Test(base, a_list_keeps_its_items_as_it_grows) {
    CT_LIST(int) list = {0};
    for (int i = 0; i < 100; i++) {
        int *item = CT_APPEND(&rig_arena, &list);
        cr_assert_eq(*item, 0);
        *item = i + 1;
    }
    cr_assert_eq(list.count, 100);
    for (int i = 0; i < list.count; i++)
        cr_assert_eq(list.items[i], i + 1);
}

Test(base, arithmetic_holds_at_the_end_of_the_range) {
    cr_assert_eq(ct_divide_up(INT32_MAX, 2), 1 << 30);
    cr_assert_eq(ct_power_of_two_below(INT32_MAX), 1 << 30);
    cr_assert_eq(ct_power_of_two_below(0), 1);
    cr_assert_eq(ct_saturating_product(INT64_MAX / 2, 2), INT64_MAX - 1);
    cr_assert_eq(ct_saturating_product(INT64_MAX / 2, 3), INT64_MAX);
}

Test(base, appended_text_is_cut_to_fit) {
    char text[8] = "abc";
    ct_append(text, sizeof text, "%d", 123456);
    ct_append(text, sizeof text, "more");
    cr_assert_str_eq(text, "abc1234");
}

typedef struct older {
    size_t struct_size, first;
} older;

typedef struct newer {
    size_t struct_size, first, second;
} newer;

Test(base, descriptors_of_other_releases_are_read) {
    newer wide = {.second = 9};
    ASSERT_OK(CT_READ_DESCRIPTOR(&wide, &CLEAT_DESCRIPTOR(older, .first = 7)));
    cr_assert(wide.struct_size == sizeof wide && wide.first == 7 && wide.second == 0);

    older narrow;
    ASSERT_OK(CT_READ_DESCRIPTOR(&narrow, &CLEAT_DESCRIPTOR(newer, .first = 7)));
    cr_assert_eq(narrow.first, 7);
    ASSERT_FAILS(CT_READ_DESCRIPTOR(&narrow, &CLEAT_DESCRIPTOR(newer, .second = 1)),
                 CLEAT_ERROR_UNSUPPORTED, "upgrade");
    ASSERT_FAILS(CT_READ_DESCRIPTOR(&narrow, &(older){.first = 7}), CLEAT_ERROR_ARGUMENT,
                 "struct_size");
}

Test(base, an_older_struct_is_not_written_past_its_end) {
    newer given = {.struct_size = sizeof(older), .second = 5};
    newer source = CLEAT_DESCRIPTOR(newer, .first = 1, .second = 2);
    ASSERT_OK(ct_write_descriptor(&given, &source, sizeof source));
    cr_assert(given.struct_size == sizeof(older) && given.first == 1 && given.second == 5);
}

Test(base, a_file_is_replaced_whole_and_nothing_is_left_over) {
    rig_write("a/b/file", "the longer text");
    rig_write("a/b/file", "short");
    void *data;
    size_t size;
    ASSERT_OK(ct_read_file(&rig_arena, rig_path("a/b/file"), 5, &data, &size));
    cr_assert_str_eq(data, "short");

    ASSERT_FAILS(ct_write_file(rig_path("a/b"), "x", 1), CLEAT_ERROR_FILE, rig_path("a/b"));
    glob_t found;
    cr_assert_eq(glob(rig_path("a/*.tmp"), 0, NULL, &found), GLOB_NOMATCH);
}

Test(base, a_pipe_is_never_replaced_by_a_file) {
    const char *path = rig_path("pipe");
    cr_assert_eq(mkfifo(path, 0600), 0);
    ASSERT_FAILS(ct_write_file(path, "x", 1), CLEAT_ERROR_FILE, "a pipe or a device");
    struct stat status;
    cr_assert(stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

Test(base, a_file_that_cannot_be_read_is_named_with_the_reason) {
    void *data;
    size_t size;
    rig_write("folder/file", "12345");
    ASSERT_FAILS(ct_read_file(&rig_arena, rig_path("absent"), 9, &data, &size), CLEAT_ERROR_FILE,
                 "absent: No such file");
    ASSERT_FAILS(ct_read_file(&rig_arena, rig_path("folder"), 9, &data, &size), CLEAT_ERROR_FILE,
                 "folder: Is a directory");
    ASSERT_FAILS(ct_read_file(&rig_arena, rig_path("folder/file"), 4, &data, &size),
                 CLEAT_ERROR_FILE, "file has 5 bytes");
}
