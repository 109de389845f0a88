// The tuning file: read, added to, and read again.
#include "planning.h"

#include <stdlib.h>
#include <string.h>

#define HEADING "[Fuzz; driver 1.0; family generic]\n"
#define SIGNATURE "conv2d float32[1,8,8,3]"

static cleat_context load(const char *path) {
    cleat_context context = fuzz_context(CT_GENERIC);
    EXPECT(ct_load_tuning(&context, path) == CLEAT_OK);
    for (int i = 0; i < context.tuning.layers.count; i++) {
        const ct_tuned_layer *layer = &context.tuning.layers.items[i];
        EXPECT(*layer->signature && *layer->choice.name && layer->choice.group_size >= 0);
    }
    return context;
}

// Saving one layer must lose no other.
static void read_and_add(const void *data, size_t size) {
    const ct_choice choice = {"register_tile/4x4", 32};
    const char *path = fuzz_save(NULL, data, size);
    cleat_context before = load(path);
    if (ct_save_choice(&before, SIGNATURE, &choice) == CLEAT_OK) {
        cleat_context after = load(path);
        for (int i = 0; i < before.tuning.layers.count; i++)
            EXPECT(ct_find_choice(&after, before.tuning.layers.items[i].signature));
        const ct_choice *found = ct_find_choice(&after, SIGNATURE);
        EXPECT(found && strcmp(found->name, choice.name) == 0);
        ct_arena_free(&after.arena);
    }
    ct_arena_free(&before.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cleat_set_log(CLEAT_LOG_OFF, NULL, NULL);
    read_and_add(data, size);

    // Again, with the lines after the first heading taken for this device's.
    const uint8_t *heading_end = memchr(data, ']', size);
    size_t skipped = heading_end ? (size_t)(heading_end + 1 - data) : 0;
    static const char start[] = "cleat tuning 1\n" HEADING;
    char *ours = malloc(sizeof start + size);
    EXPECT(ours);
    memcpy(ours, start, sizeof start);
    memcpy(ours + strlen(start), data + skipped, size - skipped);
    read_and_add(ours, strlen(start) + size - skipped);
    free(ours);
    return 0;
}
