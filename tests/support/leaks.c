#include "support/leaks.h"

#ifdef CLEAT_SANITIZE
#include <criterion/criterion.h>
#include <sanitizer/lsan_interface.h>

// PoCL and its compiler keep memory for good. OpenCL objects that Cleat fails to release are
// counted by the imitation driver instead.
const char *__lsan_default_suppressions(void) {
    return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n";
}

const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
#endif

void expect_no_leaks(void) {
#ifdef CLEAT_SANITIZE
    cr_expect_eq(__lsan_do_recoverable_leak_check(), 0, "memory has leaked: see the report above");
#endif
}
