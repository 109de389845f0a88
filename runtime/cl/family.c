#include "cl/family.h"

#include "base/numbers.h"
#include "base/text.h"

static const char *const family_names[CT_FAMILY_COUNT] = {
    [CT_GENERIC] = "generic", [CT_CPU] = "cpu",       [CT_MIDGARD] = "midgard",
    [CT_BIFROST] = "bifrost", [CT_ADRENO] = "adreno", [CT_FERMI] = "fermi",
    [CT_NVIDIA] = "nvidia",   [CT_INTEL] = "intel",   [CT_AMD] = "amd",
};

// The first row whose text is in a GPU's name or vendor gives its family. Extensions would not do:
// VC4CL lists NVIDIA's and Arm's.
static const struct {
    const char *text;
    ct_family family;
} gpu_rules[] = {
    {"Mali-T", CT_MIDGARD}, {"Mali", CT_BIFROST},
    {"Adreno", CT_ADRENO},  {"Qualcomm", CT_ADRENO},
    {"NVIDIA", CT_NVIDIA},  {"Intel", CT_INTEL},
    {"AMD", CT_AMD},        {"Advanced Micro Devices", CT_AMD},
    {"Radeon", CT_AMD},
};

// Each row gives its reason.
static const struct {
    const char *text; // In the device's name or its platform's version.
    ct_family family; // CT_FAMILY_COUNT for any.
    ct_quirks quirks;
} known_faults[] = {
    // The driver holds launches back until a flush, and runs out of memory when many are waiting.
    // Some failed launches show in the status of their event and nowhere else.
    {"Mali",
     CT_FAMILY_COUNT,
     {.flush_interval = 24,
      .check_every_launch = true,
      .summary = "flush often, and check every launch"}},
    // The hardware counts a launch's work-groups in 16 bits along each axis.
    {"", CT_FERMI, {.max_groups = 65535, .summary = "at most 65535 work-groups in a launch"}},
    // Cleat's tests run every variant on these, and PoCL takes a second for each further program.
    {"PoCL", CT_CPU, {.trusted = true, .summary = "variants are not checked by default"}},
    {"Oclgrind",
     CT_FAMILY_COUNT,
     {.trusted = true, .summary = "variants are not checked by default"}},
};

// AMD's drivers deny that its integrated GPUs share the host's memory, which would rank them above
// a small discrete card. These are the chips' names under Mesa and under AMD's own drivers.
static const char *const amd_integrated_chips[] = {
    "kabini", "mullins", "kaveri",    "carrizo", "stoney",  "raven",  "picasso",
    "renoir", "vangogh", "rembrandt", "raphael", "phoenix", "gfx902", "gfx909",
    "gfx90c", "gfx1033", "gfx1035",   "gfx1036", "gfx1103",
};

bool ct_hides_shared_memory(const cleat_device_info *device, ct_family family) {
    for (int i = 0; family == CT_AMD && i < CT_COUNT(amd_integrated_chips); i++)
        if (ct_contains_ignoring_case(device->name, amd_integrated_chips[i]))
            return true;
    return false;
}

const char *cleat_family_name(int index) {
    return index >= 0 && index < CT_FAMILY_COUNT ? family_names[index] : NULL;
}

ct_family ct_family_of(const cleat_device_info *device, unsigned compute_capability) {
    // It runs work-items side by side as a GPU does, and cuts one short after 65535 turns of its
    // loops, which the cpu family's can exceed.
    if (ct_contains_ignoring_case(device->name, "llvmpipe"))
        return CT_GENERIC;
    if (device->type != CLEAT_DEVICE_GPU)
        return device->type == CLEAT_DEVICE_CPU ? CT_CPU : CT_GENERIC;
    ct_family family = CT_GENERIC;
    for (int i = 0; i < CT_COUNT(gpu_rules) && family == CT_GENERIC; i++)
        if (ct_contains_ignoring_case(device->name, gpu_rules[i].text) ||
            ct_contains_ignoring_case(device->vendor, gpu_rules[i].text))
            family = gpu_rules[i].family;
    // Fermi's limit of 63 registers lasted into the first Kepler parts, of compute capability 3.0.
    // The later ones lose less to the smaller tile than those would to spills.
    bool few_registers = compute_capability ? compute_capability <= 3
                                            : ct_contains_ignoring_case(device->version, "CL 1.1");
    return family == CT_NVIDIA && few_registers ? CT_FERMI : family;
}

cleat_status ct_family_named(const char *name, ct_family *family) {
    char known[128] = "";
    for (int i = 0; i < CT_FAMILY_COUNT; i++) {
        if (ct_equal_ignoring_case(name, family_names[i])) {
            *family = (ct_family)i;
            return CLEAT_OK;
        }
        ct_append(known, sizeof known, "%s%s", i ? ", " : "", family_names[i]);
    }
    return CT_INVALID(
        "there is no kernel family \"%s\": leave CLEAT_FAMILY unset, or use one of %s", name,
        known);
}

ct_quirks ct_quirks_of(const cleat_device_info *device, const char *platform_version,
                       ct_family family) {
    for (int i = 0; i < CT_COUNT(known_faults); i++)
        if ((ct_contains_ignoring_case(device->name, known_faults[i].text) ||
             ct_contains_ignoring_case(platform_version, known_faults[i].text)) &&
            (known_faults[i].family == CT_FAMILY_COUNT || known_faults[i].family == family))
            return known_faults[i].quirks;
    return (ct_quirks){.summary = ""};
}
