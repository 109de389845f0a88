// What the parts of the imitation share.
#ifndef FAKECL_INTERNAL_H
#define FAKECL_INTERNAL_H

#include "fakecl.h"

// What the OpenCL headers declare is exported, and nothing else.
#define CL_API_ENTRY __attribute__((visibility("default")))
#include <CL/cl_icd.h>

#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// ---- forward.c: the real library, and the failures that FAKECL_FAIL asks for ----

typedef struct real_opencl {
    cl_icd_dispatch api;
    cl_platform_id platform;
    cl_device_id device;
} real_opencl;
extern real_opencl real;

// Counts a call of the entry point `name`, and returns the error that it must fail with, or 0.
cl_int begin_call(const char *name);

// The first statement of an entry point that returns a status, and of one that makes an object.
#define BEGIN()                                                                                    \
    do {                                                                                           \
        cl_int injected_ = begin_call(__func__);                                                   \
        if (injected_ != CL_SUCCESS)                                                               \
            return injected_;                                                                      \
    } while (0)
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
long number_setting(const char *name);

// Ends the process: the test that loaded the imitation is itself at fault.
_Noreturn void give_up(const char *why, const char *detail);

// ---- machine.c: platforms and devices, the only handles that are not the real library's ----

size_t device_group_limit(cl_device_id device);
size_t device_item_limit(cl_device_id device, cl_uint dimension);
// Empty if the description leaves them to the real device.
const char *claimed_extensions(cl_device_id device);

// ---- built_ins.c ----

// OpenCL C to put before a program for that device.
const char *built_ins_of(cl_device_id device);

// ---- ledger.c: counters, and notes on the real library's objects ----

// Both return the new value.
long add_to_counter(const char *name, long amount);
long raise_counter(const char *name, long floor);

// Like the objects themselves, a note is for one thread at a time. It lasts for good.
typedef struct note {
    cl_device_id device; // Of a context, a queue, a program or a kernel.
    char *source;        // Of a program, unless it came from a binary.
    char *options;       // Of a recorded program.
    long serial;         // Of a recorded kernel, from 1. The real library does not know that one.
    size_t buffer_size;
    bool build_failed;
    bool wrong, slow;       // Of a program and its kernels.
    long launches, awaited; // Of a queue: how many went in, and how many the host knows are done.
    struct note *queue;     // Of an event, whose `launches` are those that it comes after.
    cl_int status;          // Of an event, if it is not to be the real one.
} note;

note *note_on(const void *handle);
// Starts the note on a new object, counts its reference, and returns `handle`. NULL is passed by.
void *adopt(void *handle, note first);

// ---- programs.c ----

size_t kernel_group_limit(cl_kernel kernel);

// ---- record.c ----

cl_kernel record_kernel(cl_program program, const char *name);
void record_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value);
void record_launch(cl_kernel kernel, const size_t *offset, const size_t *global,
                   const size_t *local);

#endif
