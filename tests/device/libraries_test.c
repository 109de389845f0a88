// Boards that have no loader, where OpenCL is in a library of the GPU's vendor.
#include "device/rig.h"

#include "base/system.h"
#include "cl/api.h"

#include <unistd.h>

RIG_SUITE(libraries);

static void install(const char *name, const char *library) {
    rig_write(name, "");
    cr_assert_eq(unlink(rig_path(name)), 0);
    cr_assert_eq(symlink(library, rig_path(name)), 0);
}

// Two folders stand for the system's own search and for a vendor's.
static cleat_status search(const char *board, ct_api *api) {
    const char *const folders[] = {rig_path(ct_format(&rig_arena, "%s/lib/", board)),
                                   rig_path(ct_format(&rig_arena, "%s/lib/egl/", board)), NULL};
    return ct_api_search(&rig_arena, folders, api);
}

Test(libraries, each_is_found_where_it_is_the_only_one) {
    static const char *const names[] = {"libOpenCL.so.1", "libGLES_mali.so", "libmali.so",
                                        "egl/libGLES_mali.so", "egl/libMali.so"};
    for (int i = 0; i < CT_COUNT(names); i++) {
        const char *name = ct_format(&rig_arena, "%d/lib/%s", i, names[i]);
        install(name, RIG_FAKECL);
        ct_api api;
        ASSERT_OK(search(ct_format(&rig_arena, "%d", i), &api));
        cr_assert_str_eq(api.library, rig_path(name));
    }
}

Test(libraries, one_without_opencl_is_passed_over_or_named_with_all_that_were_tried) {
    install("board/lib/libGLES_mali.so", CLEAT_BINARY_DIR "/libcleat.so");
    ct_api api;
    ASSERT_FAILS(search("board", &api), CLEAT_ERROR_NO_DEVICE,
                 "libGLES_mali.so has no clGetPlatformIDs");
    for (const char *const *name = ct_opencl_library_names; *name; name++)
        ASSERT_HAS(cleat_last_error(), *name);
    ASSERT_HAS(cleat_last_error(), "board/lib/egl/");
    install("board/lib/egl/libmali.so", RIG_FAKECL);
    ASSERT_OK(search("board", &api));
    ASSERT_HAS(api.library, "egl/libmali.so");
}
