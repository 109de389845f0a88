// An entry is its key as text, a zero byte, its content, and a checksum of all that. Its file is
// named after the key's hash. Drivers crash on damaged binaries, so none reaches them unchecked.
#include "cl/cache.h"

#include "base/file.h"
#include "base/text.h"
#include "cl/context.h"

#include <string.h>

enum { LARGEST_ENTRY = 64 << 20, CHECKSUM_SIZE = sizeof(uint64_t) };

typedef struct entry_name {
    const char *key;
    size_t key_size;
    const char *path;
} entry_name;

static bool name_entry(const cleat_context *context, ct_arena *scratch, const ct_cached *subject,
                       entry_name *name) {
    const ct_device *device = &context->device;
    if (!*context->cache_dir)
        return false;
    name->key =
        ct_format(scratch, "cleat kernel 1\n%s\n%s\n%s\n%s\n%s\n%d-bit host\n%016llx\n%s\n",
                  device->info.name, device->info.vendor, device->info.version,
                  device->info.driver_version, device->platform_version, (int)sizeof(void *) * 8,
                  (unsigned long long)subject->hash, subject->options);
    if (!name->key)
        return false;
    name->key_size = strlen(name->key) + 1;
    name->path = ct_format(scratch, "%s/%s-%016llx.%s", context->cache_dir, subject->name,
                           (unsigned long long)ct_hash(CT_HASH_START, name->key, strlen(name->key)),
                           subject->extension);
    return name->path != NULL;
}

const void *ct_cache_load(const cleat_context *context, ct_arena *scratch, const ct_cached *subject,
                          size_t *size) {
    entry_name name;
    void *data;
    size_t entry_size;
    if (!name_entry(context, scratch, subject, &name) ||
        ct_read_file(scratch, name.path, LARGEST_ENTRY, &data, &entry_size) != CLEAT_OK)
        return NULL;
    const unsigned char *entry = data;
    if (entry_size > name.key_size + CHECKSUM_SIZE && memcmp(entry, name.key, name.key_size) == 0) {
        uint64_t checksum = ct_hash(CT_HASH_START, entry, entry_size - CHECKSUM_SIZE);
        if (memcmp(entry + entry_size - CHECKSUM_SIZE, &checksum, CHECKSUM_SIZE) == 0) {
            ct_log(CLEAT_LOG_DEBUG, "cache hit: %s", name.path);
            *size = entry_size - name.key_size - CHECKSUM_SIZE;
            return entry + name.key_size;
        }
    }
    ct_log(CLEAT_LOG_INFO, "the cache entry %s is damaged and will be replaced", name.path);
    return NULL;
}

void ct_cache_store(cleat_context *context, ct_arena *scratch, const ct_cached *subject,
                    const void *content, size_t size) {
    entry_name name;
    if (!name_entry(context, scratch, subject, &name))
        return;
    size_t checked_size = name.key_size + size;
    unsigned char *entry = ct_allocate(scratch, checked_size + CHECKSUM_SIZE, 1);
    if (!entry)
        return;
    memcpy(entry, name.key, name.key_size);
    memcpy(entry + name.key_size, content, size);
    uint64_t checksum = ct_hash(CT_HASH_START, entry, checked_size);
    memcpy(entry + checked_size, &checksum, CHECKSUM_SIZE);
    if (ct_write_file(name.path, entry, checked_size + CHECKSUM_SIZE) == CLEAT_OK ||
        context->cache_failure_logged)
        return;
    context->cache_failure_logged = true;
    ct_log(CLEAT_LOG_WARNING,
           "%s. Kernels will be compiled at each start: set CLEAT_CACHE_DIR to a writable folder",
           cleat_last_error());
}
