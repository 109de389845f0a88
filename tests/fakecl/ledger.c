#include "internal.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

// ---- Counters ----

// The caller holds the mutex.
static long *counter_called(const char *name) {
    static struct {
        char name[48];
        long value;
    } counters[128];
    for (size_t i = 0; i < COUNT(counters); i++) {
        if (!counters[i].name[0])
            strncpy(counters[i].name, name, sizeof counters[i].name - 1);
        if (strcmp(counters[i].name, name) == 0)
            return &counters[i].value;
    }
    give_up("no room for a counter", name);
}

long add_to_counter(const char *name, long amount) {
    pthread_mutex_lock(&mutex);
    long value = *counter_called(name) += amount;
    pthread_mutex_unlock(&mutex);
    return value;
}

long raise_counter(const char *name, long floor) {
    pthread_mutex_lock(&mutex);
    long *counter = counter_called(name);
    long value = *counter = *counter < floor ? floor : *counter;
    pthread_mutex_unlock(&mutex);
    return value;
}

static long count(const char *name) {
    return add_to_counter(name, 0);
}

void *clGetExtensionFunctionAddress(const char *name) {
    void *address = NULL;
    if (strcmp(name, "fakecl_count") == 0)
        memcpy(&address, &(fakecl_count_function *){count}, sizeof address);
    if (strcmp(name, "fakecl_machine") == 0)
        memcpy(&address, &(fakecl_machine_function *){describe_machine}, sizeof address);
    return address;
}

// ---- Notes ----

typedef struct entry {
    struct entry *next;
    const void *handle;
    note note;
} entry;

static note *find_note(const void *handle, bool start) {
    static entry *buckets[4093];
    entry **bucket = &buckets[(uintptr_t)handle % COUNT(buckets)];
    pthread_mutex_lock(&mutex);
    entry *found = *bucket;
    while (found && found->handle != handle)
        found = found->next;
    if (!found && start) {
        found = malloc(sizeof *found);
        if (!found)
            give_up("out of memory", "for a note");
        *found = (entry){.next = *bucket, .handle = handle};
        *bucket = found;
    }
    pthread_mutex_unlock(&mutex);
    return found ? &found->note : NULL;
}

note *note_on(const void *handle) {
    return find_note(handle, true);
}

bool is_buffer(const void *handle) {
    const note *about = find_note(handle, false);
    return about && about->buffer_size;
}

// ---- References ----

static void count_reference(note *about, long change) {
    pthread_mutex_lock(&mutex);
    bool last = (about->references += change) == 0;
    pthread_mutex_unlock(&mutex);
    add_to_counter("references", change);
    if (!last)
        return;
    if (about->buffer_size)
        forget_buffer(about);
    forget_build(about);
    free(about->source);
    free(about->name);
    free(about->arguments);
    about->source = about->name = NULL;
    about->arguments = NULL;
}

void *adopt(void *handle, note first) {
    if (handle) {
        *note_on(handle) = first; // A dead object may have had the same address.
        count_reference(note_on(handle), 1);
    }
    return handle;
}

// The parameters are named as in cl.h. A release that is told to fail still lets go, since the
// caller could do nothing more. It is noted first, as another thread may then get the address.
#define RETAIN_AND_RELEASE(Kind, type, handle)                                                     \
    cl_int clRetain##Kind(type handle) {                                                           \
        BEGIN();                                                                                   \
        TRY(note_on(handle)->serial ? CL_SUCCESS : real.api.clRetain##Kind(handle));               \
        count_reference(note_on(handle), 1);                                                       \
        return CL_SUCCESS;                                                                         \
    }                                                                                              \
    cl_int clRelease##Kind(type handle) {                                                          \
        cl_int injected = begin_call(__func__);                                                    \
        bool recorded = note_on(handle)->serial;                                                   \
        count_reference(note_on(handle), -1);                                                      \
        TRY(recorded ? CL_SUCCESS : real.api.clRelease##Kind(handle));                             \
        return injected;                                                                           \
    }

RETAIN_AND_RELEASE(Context, cl_context, context)
RETAIN_AND_RELEASE(CommandQueue, cl_command_queue, command_queue)
RETAIN_AND_RELEASE(MemObject, cl_mem, memobj)
RETAIN_AND_RELEASE(Program, cl_program, program)
RETAIN_AND_RELEASE(Kernel, cl_kernel, kernel)
RETAIN_AND_RELEASE(Event, cl_event, event)
