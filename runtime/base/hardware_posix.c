// Reads only those files of sysfs that the kernel answers from memory. A PCI device's `config`, or
// an open device node, would wake the GPU.
#include "base/hardware.h"

#include "base/numbers.h"
#include "base/system.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct path_text {
    char text[CT_PATH_SIZE];
} path_text;

// A path that is too long becomes "", which names nothing.
static const char *join(path_text *path, const char *folder, const char *name) {
    if (snprintf(path->text, sizeof path->text, "%s/%s", folder, name) >= CT_PATH_SIZE)
        path->text[0] = '\0';
    return path->text;
}

// Reads the start of a file. False, with an empty text, if there is none.
static bool read_text(const char *folder, const char *name, char *text, size_t size) {
    path_text path;
    FILE *file = fopen(join(&path, folder, name), "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return file != NULL;
}

static unsigned long read_hexadecimal(const char *folder, const char *name) {
    char text[32];
    read_text(folder, name, text, sizeof text);
    return strtoul(text, NULL, 16);
}

typedef void entry_visitor(ct_hardware *hardware, const char *path, const char *name);

static void visit_folder(ct_hardware *hardware, const char *root, const char *name,
                         entry_visitor *visit) {
    path_text folder, path;
    DIR *entries = opendir(join(&folder, root, name));
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_name[0] != '.')
            visit(hardware, join(&path, folder.text, entry->d_name), entry->d_name);
    closedir(entries);
}

// ---- GPUs ----

typedef struct gpu_sign {
    const char *text;
    ct_gpu_kind kind;
} gpu_sign;

// Made by the vendors' own kernel modules.
static const gpu_sign device_nodes[] = {
    {"dev/mali0", CT_GPU_MALI},
    {"dev/kgsl-3d0", CT_GPU_ADRENO},
    {"dev/galcore", CT_GPU_VIVANTE},
};

// From the device tree's `compatible`. A bare "arm,mali" would take in the Mali-400 series, which
// has no OpenCL.
static const gpu_sign compatibles[] = {
    {"arm,mali-t", CT_GPU_MALI},       {"arm,malit", CT_GPU_MALI},
    {"arm,mali-midgard", CT_GPU_MALI}, {"arm,mali-bifrost", CT_GPU_MALI},
    {"arm,mali-valhall", CT_GPU_MALI}, {"qcom,adreno", CT_GPU_ADRENO},
    {"vivante,gc", CT_GPU_VIVANTE},    {"-v3d", CT_GPU_VIDEOCORE},
};

static void visit_pci_device(ct_hardware *hardware, const char *path, const char *name) {
    enum { DISPLAY_CLASS = 0x03 }; // VGA, and also the "3D controller" of a laptop's second GPU.
    (void)name;
    if (read_hexadecimal(path, "class") >> 16 == DISPLAY_CLASS)
        ct_note_pci_display(hardware, read_hexadecimal(path, "vendor"),
                            read_hexadecimal(path, "device"));
}

// Each enabled node of the device tree is a platform device, driver or no driver. A board has
// hundreds, so the name decides which are worth a read.
static void visit_platform_device(ct_hardware *hardware, const char *path, const char *name) {
    if (!strstr(name, "gpu") && !strstr(name, "mali") && !strstr(name, "v3d"))
        return;
    char alias[512];
    read_text(path, "modalias", alias, sizeof alias);
    for (int i = 0; i < CT_COUNT(compatibles); i++)
        hardware->has_gpu[compatibles[i].kind] |= strstr(alias, compatibles[i].text) != NULL;
}

static void visit_driver_file(ct_hardware *hardware, const char *path, const char *name) {
    (void)path;
    const char *extension = strrchr(name, '.');
    hardware->driver_registered |= extension && strcmp(extension, ".icd") == 0;
}

// ---- The distribution ----

static ct_os os_called(const char *word, size_t length) {
    static const char *const ids[CT_OS_COUNT] = {
        [CT_OS_DEBIAN] = "debian",
        [CT_OS_UBUNTU] = "ubuntu",
        [CT_OS_FEDORA] = "fedora",
        [CT_OS_ARCH] = "arch",
    };
    for (int os = 0; os < CT_OS_COUNT; os++)
        if (ids[os] && strlen(ids[os]) == length && strncmp(word, ids[os], length) == 0)
            return (ct_os)os;
    return CT_OS_OTHER;
}

// The first known distribution among the words after `line_start`, which run from the closest
// relative to the most distant.
static ct_os os_in_line(const char *release, const char *line_start) {
    const char *word = strstr(release, line_start);
    if (!word)
        return CT_OS_OTHER;
    word += strlen(line_start);
    for (;;) {
        word += strspn(word, "\"' ");
        size_t length = strcspn(word, "\"' \n");
        ct_os os = os_called(word, length);
        if (length == 0 || os != CT_OS_OTHER)
            return os;
        word += length;
    }
}

static ct_os find_os(const char *root) {
    char release[4096] = "\n"; // So that the first line starts as the others do.
    if (!read_text(root, "etc/os-release", release + 1, sizeof release - 1))
        read_text(root, "usr/lib/os-release", release + 1, sizeof release - 1);
    ct_os os = os_in_line(release, "\nID=");
    return os != CT_OS_OTHER ? os : os_in_line(release, "\nID_LIKE=");
}

ct_hardware ct_find_hardware(const char *root) {
    ct_hardware hardware = {.os = find_os(root)};
    visit_folder(&hardware, root, "sys/bus/pci/devices", visit_pci_device);
    visit_folder(&hardware, root, "sys/bus/platform/devices", visit_platform_device);
    visit_folder(&hardware, root, "etc/OpenCL/vendors", visit_driver_file);
    for (int i = 0; i < CT_COUNT(device_nodes); i++) {
        path_text path;
        if (access(join(&path, root, device_nodes[i].text), F_OK) == 0)
            hardware.has_gpu[device_nodes[i].kind] = true;
    }
    return hardware;
}
