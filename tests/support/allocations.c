#include "support/allocations.h"

#include <stdlib.h>

enum { MOST_LIVE = 1 << 16 };
static struct {
    void *address;
    long watch;
} live[MOST_LIVE];
static int live_count;
static long asked, failing;
static bool watching, keeps_failing;

void allocations_watch(long nth, bool lasting) {
    asked = 0;
    failing = nth;
    keeps_failing = lasting;
    watching = true;
}

long allocations_stop(void) {
    watching = false;
    return asked;
}

long allocations_leaking_watch(void) {
    return live_count > 0 ? live[0].watch : -1;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names.
void *__real_calloc(size_t count, size_t size);
void __real_free(void *address);

void *__wrap_calloc(size_t count, size_t size) {
    if (!watching)
        return __real_calloc(count, size);
    if (++asked == failing || (keeps_failing && asked > failing))
        return NULL;
    if (live_count == MOST_LIVE)
        abort();
    live[live_count].watch = failing;
    return live[live_count++].address = __real_calloc(count, size);
}

void __wrap_free(void *address) {
    for (int i = live_count - 1; i >= 0; i--) {
        if (live[i].address == address) {
            live[i] = live[--live_count];
            break;
        }
    }
    __real_free(address);
}
// NOLINTEND(bugprone-reserved-identifier)
