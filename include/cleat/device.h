// Finding OpenCL devices, and opening one as a context.
#ifndef CLEAT_DEVICE_H
#define CLEAT_DEVICE_H

#include <cleat/status.h>

// ---- What the machine has ----

typedef enum cleat_device_type {
    CLEAT_DEVICE_GPU = 0,
    CLEAT_DEVICE_CPU = 1,
    CLEAT_DEVICE_OTHER = 2,
} cleat_device_type;

// What the driver reports. A number it does not report is 0, and a string is "".
typedef struct cleat_device_info {
    int index;    // In the device list, or -1 for the device of a borrowed context.
    int platform; // Likewise.
    const char *name;
    const char *vendor;
    const char *version;          // As "OpenCL 1.2 CUDA".
    const char *language_version; // As "OpenCL C 1.2".
    const char *driver_version;
    const char *extensions;
    const char *family;  // The kernel family that suits it, before any override.
    const char *problem; // Why Cleat cannot use the device, or NULL if it can.
    cleat_device_type type;
    bool integrated; // It shares the host's memory.
    bool embedded_profile;
    uint32_t vendor_id;
    uint32_t compute_units;
    uint32_t clock_mhz;
    uint32_t vector_width; // Native, in floats.
    uint64_t max_work_group_size;
    uint64_t global_memory; // This and the next two are in bytes.
    uint64_t max_buffer_size;
    uint64_t local_memory;
    const char *quirks; // What Cleat does about its driver's known faults, or "".
} cleat_device_info;

typedef struct cleat_platform_info {
    const char *name;
    const char *vendor;
    const char *version;
    const char *problem; // Why it offers no device, or NULL if it offers some.
    int device_count;
} cleat_platform_info;

// How far the search for a device got.
typedef enum cleat_opencl_state {
    CLEAT_OPENCL_READY = 0,     // At least one device is usable.
    CLEAT_OPENCL_NO_LOADER = 1, // No OpenCL library could be opened.
    CLEAT_OPENCL_NO_DRIVER = 2, // The loader lists no platform.
    CLEAT_OPENCL_NO_DEVICE = 3, // There are platforms, but none has a usable device.
} cleat_opencl_state;

typedef struct cleat_system_info {
    cleat_opencl_state state;
    const char *library;  // The OpenCL library that was opened, or "".
    const char *problem;  // What is missing, or NULL when the state is READY.
    const char *hardware; // The GPUs that the operating system shows, as "an Intel GPU", or "".
    // What to install. When the state is READY it is NULL, unless the machine has a GPU that no
    // installed driver serves.
    const char *advice;
    int platform_count;
    int device_count;
    // For a GPU that its vendor has dropped, a sentence that names its last driver. Else NULL.
    const char *last_driver;
} cleat_system_info;

typedef struct cleat_device_list cleat_device_list;

// Lists every platform and device. A machine without OpenCL is no failure: it gives an empty
// list, whose system info says why. CLEAT_OPENCL_LIBRARY names the library to open.
CLEAT_API cleat_status cleat_device_list_create(cleat_device_list **list);
CLEAT_API void cleat_device_list_destroy(cleat_device_list *list);

CLEAT_API const cleat_system_info *cleat_device_list_system(const cleat_device_list *list);
// These two return NULL for an index out of range.
CLEAT_API const cleat_platform_info *cleat_device_list_platform(const cleat_device_list *list,
                                                                int index);
CLEAT_API const cleat_device_info *cleat_device_list_device(const cleat_device_list *list,
                                                            int index);

// Finds the device that `selector` means: an index, "gpu", "cpu", or part of a device's or
// platform's name, in any case. NULL or "" stands for CLEAT_DEVICE, and without that for any
// device. Of several matches a discrete GPU wins, then an integrated one, then a CPU; then the one
// with the most compute units.
CLEAT_API cleat_status cleat_device_list_select(const cleat_device_list *list, const char *selector,
                                                int *index);

// TensorFlow gives the whole process its own LLVM, on which drivers such as PoCL crash. Cleat
// guards against a TensorFlow that is already loaded. Call this before any use of OpenCL if one may
// be loaded later: it opens those drivers now, which takes a moment.
CLEAT_API void cleat_shield_drivers(void);

// The names of the kernel families, from index 0 until NULL.
CLEAT_API const char *cleat_family_name(int index);

// ---- Contexts ----

typedef enum cleat_precision {
    CLEAT_PRECISION_F32 = 0,
    // Plans keep float32 weights and intermediate results as float16, and multiply in float16 where
    // the device can. Their inputs and outputs keep their types. A value beyond 65504 makes the run
    // fail with CLEAT_ERROR_RANGE.
    CLEAT_PRECISION_F16 = 1,
} cleat_precision;

// Whether a variant is compared with the generic one, on a small input, before its first use on a
// device and driver. One that fails gives way to the next, with a warning in the log. The verdict
// is kept in the cache folder.
typedef enum cleat_checking {
    // As CLEAT_CHECK_VARIANTS says, 1 or 0. Without it: always, but for the drivers that Cleat's
    // own tests run on, which are PoCL on a CPU, and Oclgrind.
    CLEAT_CHECK_DEFAULT = 0,
    CLEAT_CHECK_ALWAYS = 1,
    CLEAT_CHECK_NEVER = 2,
} cleat_checking;

typedef struct cleat_context_desc {
    size_t struct_size;
    const char *device; // A selector, as for cleat_device_list_select.
    // The kernel family to use. Default: CLEAT_FAMILY, then the one that suits the device.
    const char *family;
    // Where compiled kernels are kept; "" keeps none. Default: CLEAT_CACHE_DIR, then the folder
    // "cleat" in the user's cache directory.
    const char *cache_dir;
    // What tuning has found (see tune.h), which may be read-only; "" uses none. Default:
    // CLEAT_TUNING_FILE, then "tuning.txt" in the cache folder.
    const char *tuning_file;

    // To work in an application's own OpenCL objects, give an in-order cl_command_queue, or a
    // cl_context and optionally one of its cl_device_ids. Cleat retains them and `device` must be
    // NULL.
    void *opencl_queue;
    void *opencl_context;
    void *opencl_device;

    // Plans spread their memory over buffers of at most this many bytes. Default: the device's
    // limit.
    uint64_t max_buffer_size;
    // Heavier launches are split into ranges of about this many multiply-adds, so that none meets
    // a display watchdog. Default: the family's figure for each compute unit.
    uint64_t max_launch_work;
    // For debugging: fill new tensors and scratch memory with NaN, so that a read of anything
    // unwritten shows in the result.
    bool poison_memory;
    cleat_precision precision;
    // Never hand a product to CLBlast, whatever the tuner would find or the tuning file says.
    bool own_kernels_only;
    cleat_checking check_variants;
} cleat_context_desc;
#define CLEAT_CONTEXT(...) CLEAT_DESCRIPTOR(cleat_context_desc, __VA_ARGS__)

// A device, its command queue, and the kernels compiled for it so far.
typedef struct cleat_context cleat_context;

// `desc` may be NULL for the defaults.
CLEAT_API cleat_status cleat_context_create(const cleat_context_desc *desc,
                                            cleat_context **context);
CLEAT_API void cleat_context_destroy(cleat_context *context);

CLEAT_API const cleat_device_info *cleat_context_device(const cleat_context *context);
// The kernel family in use.
CLEAT_API const char *cleat_context_family(const cleat_context *context);
// The precision in use. CLEAT_PRECISION_F16 gives way to CLEAT_PRECISION_F32, with a warning in the
// log, if making the first plan shows that the driver gets halves wrong.
CLEAT_API cleat_precision cleat_context_precision(const cleat_context *context);
// The folder of the kernel cache, or "" if there is none.
CLEAT_API const char *cleat_context_cache_dir(const cleat_context *context);
// The tuning file, which need not exist yet, or "" if there is none.
CLEAT_API const char *cleat_context_tuning_file(const cleat_context *context);
// The cl_context and the cl_command_queue, not retained.
CLEAT_API void *cleat_context_opencl_context(const cleat_context *context);
CLEAT_API void *cleat_context_opencl_queue(const cleat_context *context);

// Waits for everything enqueued so far, and reports a launch that failed or a number out of range.
CLEAT_API cleat_status cleat_context_finish(cleat_context *context);

// Plans made from now on try first the candidates (see cleat_layer_info) called `name`, as
// "register_tile/6x16v8", or those that start so before a slash, as "register_tile". Layers that
// have no such candidate choose as usual. It overrides tuning. NULL ends the preference.
CLEAT_API cleat_status cleat_context_prefer_variant(cleat_context *context, const char *name);

// Measures the device's limits, in about a second each: the best rate of fp32 multiply-adds, at
// two operations each, and of a large copy, counting the bytes read and the bytes written. Either
// pointer may be NULL.
CLEAT_API cleat_status cleat_context_measure_peak(cleat_context *context, double *gflops,
                                                  double *gigabytes_per_second);

#endif
