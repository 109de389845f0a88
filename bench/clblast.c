#include "clblast.h"

#include "common/tool.h"
#include "platform.h"

#include <stdlib.h>

static void *open_library(void) {
    const char *chosen = getenv("CLEAT_CLBLAST_LIBRARY");
    if (chosen && *chosen) {
        void *library = library_open(chosen);
        if (!library)
            tool_note("cannot open CLBlast as '%s', so Cleat is timed alone: correct or unset "
                      "CLEAT_CLBLAST_LIBRARY",
                      chosen);
        return library;
    }
    for (const char *const *name = clblast_library_names; *name; name++) {
        void *library = library_open(*name);
        if (library)
            return library;
    }
    tool_note("cannot open CLBlast (%s), so Cleat is timed alone: install libclblast1 (Debian, "
              "Ubuntu) or clblast, or set CLEAT_CLBLAST_LIBRARY",
              clblast_library_names[0]);
    return NULL;
}

static any_function *find(void *library, const char *name, const char **missing) {
    any_function *function = library_function(library, name);
    if (!function)
        *missing = name;
    return function;
}

bool clblast_open(clblast *routines) {
    void *library = open_library();
    if (!library)
        return false;
    const char *missing = NULL;
    routines->gemv = (clblast_gemv *)find(library, "CLBlastSgemv", &missing);
    routines->gemm = (clblast_gemm *)find(library, "CLBlastSgemmWithTempBuffer", &missing);
    routines->gemm_scratch =
        (clblast_gemm_scratch *)find(library, "CLBlastSGemmTempBufferSize", &missing);
    routines->gemm_batched =
        (clblast_gemm_batched *)find(library, "CLBlastSgemmStridedBatched", &missing);
    routines->im2col = (clblast_im2col *)find(library, "CLBlastSim2col", &missing);
    routines->convgemm = (clblast_convgemm *)find(library, "CLBlastSconvgemm", &missing);
    routines->override = (clblast_override *)library_function(library, "CLBlastOverrideParameters");
    if (missing)
        tool_note("this CLBlast lacks %s, so Cleat is timed alone: install a newer one", missing);
    return !missing;
}
