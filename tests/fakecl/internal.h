// What the parts of the imitation share.
#ifndef FAKECL_INTERNAL_H
#define FAKECL_INTERNAL_H

#include "fakecl.h"

// It has a few of the later calls too, in order to catch them.
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
// What the OpenCL headers declare is exported, and nothing else.
#define CL_API_ENTRY __attribute__((visibility("default")))
#include <CL/cl_icd.h>

#include <cJSON.h>
#include <stdbool.h>
#include <stdio.h>

// NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers.
#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

// ---- forward.c: the real library, and the failures that FAKECL_FAIL asks for ----

typedef struct real_opencl {
    cl_icd_dispatch api;
    cl_platform_id platform;
    cl_device_id device;
} real_opencl;
extern real_opencl real;

// Counts a call of the entry point `name`, and returns the error that it must fail with, or 0.
cl_int begin_call(const char *name);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        cl_int tried_ = (call);                                                                    \
        if (tried_ != CL_SUCCESS)                                                                  \
            return tried_;                                                                         \
    } while (0)

// The first statement of an entry point that returns a status, and of one that makes an object.
#define BEGIN() TRY(begin_call(__func__))
#define BEGIN_CREATE(error)                                                                        \
    do {                                                                                           \
        cl_int injected_ = begin_call(__func__);                                                   \
        if (injected_ != CL_SUCCESS)                                                               \
            return refuse(injected_, error);                                                       \
    } while (0)

// Fails as a clCreate function does.
void *refuse(cl_int code, cl_int *error);
// Answers as a clGet*Info function does.
cl_int answer(const void *data, size_t data_size, size_t size, void *value, size_t *size_ret);

// A variable's value, or NULL if it is unset or empty.
const char *setting(const char *name);
// Likewise, or 0.
long long number_setting(const char *name);

// Ends the process: the test that loaded the imitation is itself at fault.
_Noreturn void give_up(const char *why, const char *detail);

// ---- text.c: the caller frees what these return ----

typedef struct text {
    FILE *file;
    char *data;
    size_t size;
} text;
void open_text(text *made);
char *close_text(text *made);
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
// `size` may be NULL.
char *read_to_end(FILE *file, size_t *size);
bool has_word(const char *words, const char *word);
// 12 for "OpenCL 1.2". Without a number it is 11.
int version_in(const char *words);

// ---- rules.c ----

// Counts and logs a breach of `rule`, and returns `code`.
cl_int break_rule(cl_int code, const char *rule, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// ---- machine.c: platforms and devices, the only handles that are not the real library's ----

cJSON *member(const void *object, const char *key);
// Empty if there is none.
const char *text_member(const void *object, const char *key);
// The platforms, as JSON text that the caller frees.
char *describe_machine(void);

bool is_strict(cl_device_id device);
bool is_embedded(cl_device_id device);
// The largest number if the query fails.
cl_ulong device_number(cl_device_id device, cl_device_info query);
// Of the device or of its language: 12 for 1.2.
int device_version(cl_device_id device, cl_device_info query);
size_t device_item_limit(cl_device_id device, cl_uint dimension);
// Empty if the description leaves them to the real device.
const char *claimed_extensions(cl_device_id device);
bool claims_extension(cl_device_id device, const char *name);

// ---- profiles.c and profile_table.c ----

cJSON *machine_of_profile(const char *id);
// A platform, or NULL.
cJSON *profile_in_table(const char *id);

// ---- newer.c ----

// Breaks a rule with `code` if `what` is newer than the device.
cl_int require_version(cl_device_id device, int version, cl_int code, const char *what);

// ---- ledger.c: counters, and notes on the real library's objects ----

// Both return the new value.
long add_to_counter(const char *name, long amount);
long raise_counter(const char *name, long floor);

enum { MOST_ARGUMENTS = 128 };
// As SPIR numbers them.
typedef enum address_space { BY_VALUE, IN_GLOBAL, IN_CONSTANT, IN_LOCAL } address_space;
typedef struct argument {
    size_t size; // 0 until it is set.
    cl_mem buffer;
    address_space space; // Only a strict device knows it.
} argument;

// Like the objects themselves, a note is for one thread at a time. It lasts for good, but what it
// points to goes with the object's last reference.
typedef struct note {
    long references;
    cl_device_id device; // Of all but an event.
    // Of a program, its last build's. Of a queue, a reset that is yet to be told. Of an event, its
    // status if that is not to be the real one.
    cl_int status;

    cl_context context; // Of a program.
    cl_program built;   // NULL if it is only recorded.
    char *source, *log, *outline;
    char *options; // Of a program that was given to the compiler, and of its kernels.

    char *name; // Of a kernel.
    argument *arguments;
    size_t local_bytes, constant_bytes; // Of its variables, on a strict device.
    long serial; // Of a recorded kernel, from 1. The real library does not know that one.

    size_t buffer_size;
    bool committed; // It has its memory.
    cl_mem parent;

    long launches, awaited; // Of a queue: how many went in, and how many the host knows are done.
    bool profiling;
    struct note *queue; // Of an event, whose `launches` are those that it comes after.
} note;

note *note_on(const void *handle);
bool is_buffer(const void *handle);
// Starts the note on a new object, counts its reference, and returns `handle`. NULL is passed by.
void *adopt(void *handle, note first);

// ---- contexts.c and commands.c ----

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties properties, cl_int *error);
// Takes note of a command that the real library answered with `status`, and returns that.
cl_int enqueued(cl_int status, cl_command_queue queue, cl_bool blocking, cl_event *event);

// ---- memory.c ----

// Gives the buffer its memory, if it has none yet.
cl_int use_buffer(cl_mem buffer);
void forget_buffer(note *buffer);

// ---- programs.c and kernels.c ----

// Whether the variable picks this program or kernel.
bool is_singled_out(const char *variable, const note *about);
void forget_build(note *program);
// With its arguments'.
cl_ulong kernel_local_bytes(const note *kernel);
size_t kernel_group_limit(cl_kernel kernel);

// ---- built_ins.c ----

// What the real compiler gets for a program. The caller frees both.
typedef struct real_input {
    char *source, *options;
} real_input;
real_input real_input_of(const note *program);

// ---- compiler.c and outline.c ----

// Sets the program's `outline`, and its `log` if it fails.
cl_int compile_strictly(note *program, real_input input);
// Spoils clang's `output`. The caller frees the result.
char *outline_of(char *output);
bool outline_has_code(const char *outline);
bool outline_has_long(const char *outline);
// Sets the bytes of the kernel's variables, and its arguments' spaces.
void read_needs(const char *outline, note *kernel);

// ---- store.c: a key is a list of texts, until NULL ----

// NULL if there is no such entry. The caller frees it.
char *store_load(const char *const *key, size_t *size);
void store_save(const char *const *key, const void *data, size_t size);
// Sets the program's `built`, or else its `log`.
cl_int build_for_real(note *program, real_input input);

// ---- record.c ----

void record_kernel(cl_kernel kernel, const char *source);
void record_argument(cl_kernel kernel, cl_uint index, const argument *given, const void *value);
void record_launch(cl_kernel kernel, const size_t *offset, const size_t *global,
                   const size_t *local);

#endif
