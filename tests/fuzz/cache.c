// An entry of the kernel cache.
#include "cl/cache.h"
#include "base/text.h"
#include "planning.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static const ct_cached program = {"fuzz", "bin", 1, "-DFUZZ"};

// The size of the binary that the cache finds in `entry`, or 0.
static size_t load(const cleat_context *context, const char *path, const uint8_t *entry,
                   size_t size) {
    fuzz_save(path, entry, size);
    ct_arena arena = {0};
    size_t found = 0;
    const unsigned char *binary = ct_cache_load(context, &arena, &program, &found);
    if (binary)
        EXPECT(found > 0 && found + sizeof(uint64_t) < size &&
               memcmp(binary, entry + size - sizeof(uint64_t) - found, found) == 0);
    ct_arena_free(&arena);
    return binary ? found : 0;
}

// The data replaces the end of a sound entry, from any place in its key on, under a right checksum.
static void load_with_checksum(const cleat_context *context, const char *path, const uint8_t *sound,
                               size_t kept, const uint8_t *data, size_t size) {
    uint8_t *entry = malloc(kept + size + sizeof(uint64_t));
    EXPECT(entry);
    memcpy(entry, sound, kept);
    memcpy(entry + kept, data, size);
    uint64_t checksum = ct_hash(CT_HASH_START, entry, kept + size);
    memcpy(entry + kept + size, &checksum, sizeof checksum);
    load(context, path, entry, kept + size + sizeof checksum);
    free(entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cleat_context context = fuzz_context(0);
    context.cache_dir = fuzz_folder();
    ct_arena arena = {0};
    ct_cache_store(&context, &arena, &program, data, size);
    glob_t files;
    EXPECT(glob(ct_format(&arena, "%s/*", context.cache_dir), 0, NULL, &files) == 0);
    EXPECT(files.gl_pathc == 1);
    const char *path = files.gl_pathv[0];
    size_t sound_size;
    uint8_t *sound = fuzz_load(path, &sound_size);
    unsigned sum = fuzz_touch(data, size);

    EXPECT(load(&context, path, sound, sound_size) == size);
    load(&context, path, data, size);
    load_with_checksum(&context, path, sound, sum % (sound_size - size), data, size);
    load(&context, path, sound, sum % sound_size);
    sound[sum % sound_size] ^= 1;
    EXPECT(load(&context, path, sound, sound_size) == 0);

    free(sound);
    globfree(&files);
    ct_arena_free(&arena);
    return 0;
}
