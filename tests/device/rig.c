#include "device/rig.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "fakecl/fakecl.h"

#include <ftw.h>

extern char **environ;

ct_arena rig_arena;
static char *folder;
static cleat_device_list *list;
enum { MOST_NETWORKS = 8 };
static network *networks[MOST_NETWORKS];
static int network_count;
static char log_text[1 << 16];

static void unset_variables(const char *prefix) {
    for (char **entry = environ; *entry;) {
        if (strncmp(*entry, prefix, strlen(prefix)) == 0 &&
            strstr(*entry, "CLEAT_TEST_") != *entry) {
            unsetenv(ct_format(&rig_arena, "%.*s", (int)strcspn(*entry, "="), *entry));
            entry = environ;
        } else {
            entry++;
        }
    }
}

void rig_start(void) {
    const char *parent = getenv("TMPDIR");
    folder = ct_format(&rig_arena, "%s/cleat-test-XXXXXX", parent ? parent : "/tmp");
    cr_assert_not_null(mkdtemp(folder));
    unset_variables("CLEAT_");
    unset_variables("FAKECL_");
    setenv("CLEAT_CACHE_DIR", rig_path("cache"), 1);
    setenv("FAKECL_CACHE_DIR", CLEAT_BINARY_DIR "/fakecl-cache", 1);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place) {
    (void)about, (void)type, (void)place;
    return remove(path);
}

void rig_stop(void) {
    enum { OPEN_FOLDERS = 8 };
    cleat_device_list_destroy(list);
    for (int i = 0; i < network_count; i++)
        network_destroy(networks[i]);
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    ct_arena_free(&rig_arena);
}

void rig_destroy_later(network *net) {
    cr_assert_lt(network_count, MOST_NETWORKS);
    networks[network_count++] = net;
}

const char *rig_path(const char *name) {
    return ct_format(&rig_arena, "%s/%s", folder, name);
}

void rig_write(const char *name, const char *text) {
    ASSERT_OK(ct_write_file(rig_path(name), text, strlen(text)));
}

void rig_imitate(const char *machine) {
    // A real driver must never be handed the imitation's binaries: rusticl aborts on them.
    if (!folder)
        setenv("CLEAT_CACHE_DIR", CLEAT_BINARY_DIR "/fakecl-cache/cleat", 1);
    setenv("CLEAT_OPENCL_LIBRARY", RIG_FAKECL, 1);
    setenv("FAKECL_MACHINE", machine ? machine : "", 1);
}

void rig_pose_as(const char *profile) {
    rig_imitate(NULL);
    setenv("FAKECL_PROFILE", profile, 1);
}

void rig_find(const char *name, void *function) {
    static void *library;
    char reason[256];
    if (!library)
        library = ct_library_open(RIG_FAKECL, reason, sizeof reason);
    cr_assert_not_null(library, "%s", reason);
    void *(*look_up)(const char *);
    void *address = ct_library_symbol(library, "clGetExtensionFunctionAddress");
    memcpy(&look_up, &address, sizeof look_up);
    address = look_up(name) ? look_up(name) : ct_library_symbol(library, name);
    cr_assert_not_null(address, "the imitation has no %s", name);
    memcpy(function, &address, sizeof address);
}

long rig_count(const char *name) {
    static fakecl_count_function *count;
    if (!count)
        rig_find("fakecl_count", &count);
    return count(name);
}

const cleat_device_list *rig_list(void) {
    cleat_device_list_destroy(list);
    ASSERT_OK(cleat_device_list_create(&list));
    return list;
}

cleat_context *rig_context(const char *family) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.family = family, .cache_dir = ""), &context));
    return context;
}

static void collect(cleat_log_level level, const char *message, void *text) {
    ct_append(text, sizeof log_text, "%s%s\n", level == CLEAT_LOG_WARNING ? "warning: " : "",
              message);
}

void rig_listen(cleat_log_level level) {
    log_text[0] = '\0';
    cleat_set_log(level, collect, log_text);
}

const char *rig_log(void) {
    return log_text;
}
