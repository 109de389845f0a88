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
    fakecl_count_function *function = strcmp(name, "fakecl_count") == 0 ? count : NULL;
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

// ---- Notes ----

typedef struct entry {
    struct entry *next;
    const void *handle;
    note note;
} entry;

note *note_on(const void *handle) {
    static entry *entries;
    pthread_mutex_lock(&mutex);
    entry *found = entries;
    while (found && found->handle != handle)
        found = found->next;
    if (!found) {
        found = malloc(sizeof *found);
        if (!found)
            give_up("out of memory", "for a note");
        *found = (entry){.next = entries, .handle = handle};
        entries = found;
    }
    pthread_mutex_unlock(&mutex);
    return &found->note;
}

void *adopt(void *handle, note first) {
    if (handle) {
        note *reused = note_on(handle); // A dead object may have had the same address.
        free(reused->source);
        free(reused->options);
        *reused = first;
        add_to_counter("references", 1);
    }
    return handle;
}

// ---- References ----

static cl_int count_reference(cl_int status, long change) {
    if (status == CL_SUCCESS)
        add_to_counter("references", change);
    return status;
}

// The parameters are named as in cl.h.
#define RETAIN_AND_RELEASE(Kind, type, handle)                                                     \
    cl_int clRetain##Kind(type handle) {                                                           \
        BEGIN();                                                                                   \
        return count_reference(note_on(handle)->serial ? 0 : real.api.clRetain##Kind(handle), 1);  \
    }                                                                                              \
    cl_int clRelease##Kind(type handle) {                                                          \
        BEGIN();                                                                                   \
        return count_reference(note_on(handle)->serial ? 0 : real.api.clRelease##Kind(handle),     \
                               -1);                                                                \
    }

RETAIN_AND_RELEASE(Context, cl_context, context)
RETAIN_AND_RELEASE(CommandQueue, cl_command_queue, command_queue)
RETAIN_AND_RELEASE(MemObject, cl_mem, memobj)
RETAIN_AND_RELEASE(Program, cl_program, program)
RETAIN_AND_RELEASE(Kernel, cl_kernel, kernel)
RETAIN_AND_RELEASE(Event, cl_event, event)
