#include "train/checkpoint.h"

#include "base/file.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "train/safetensors.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, NUMBER_SIZE = 64 };

// The metadata. The checksum covers those before it.
enum { VERSION, OPTIMISER, STEPS, LEARNING_RATE, NOTE, CHECKSUM, KEY_COUNT };
static const char *const keys[KEY_COUNT] = {"cleat_checkpoint", "optimiser", "steps",
                                            "learning_rate",    "note",      "checksum"};

// These add up to the checksum, so that a program that rewrites the file may reorder it.
static uint64_t hash_of(const char *name, const void *data, size_t size) {
    return ct_hash(ct_hash(CT_HASH_START, name, strlen(name) + 1), data, size);
}

static void print_checksum(const ct_safetensors *header, uint64_t sum, char text[NUMBER_SIZE]) {
    for (int key = 0; key < CHECKSUM; key++) {
        const char *value = ct_find_metadatum(header, keys[key]);
        sum += value ? hash_of(keys[key], value, strlen(value)) : 0;
    }
    snprintf(text, NUMBER_SIZE, "%016llx", (unsigned long long)sum);
}

// For the decimal point, which C spells as the locale does.
static void respell(const char *text, const char *from, const char *to, char result[NUMBER_SIZE]) {
    const char *found = strstr(text, from);
    snprintf(result, NUMBER_SIZE, "%.*s%s%s", (int)(found ? (size_t)(found - text) : strlen(text)),
             text, found ? to : "", found ? found + strlen(from) : "");
}

static cleat_status check_idle(const cleat_trainer *trainer) {
    return trainer->unfinished_count == 0
               ? CLEAT_OK
               : CT_INVALID("a step is unfinished: call cleat_trainer_finish_step first");
}

// ---- Saving ----

typedef struct saving {
    ct_arena arena;
    const cleat_trainer *trainer;
    ct_safetensors header;
    void *buffer; // For one variable at a time.
    char checksum[NUMBER_SIZE];
} saving;

// As short as it can be, and still read back as the same number.
static void print_rate(double rate, char text[NUMBER_SIZE]) {
    char local[NUMBER_SIZE];
    int digits = 15;
    do
        snprintf(local, sizeof local, "%.*g", digits, fabs(rate));
    while (digits++ < 17 && strtod(local, NULL) != rate);
    respell(local, localeconv()->decimal_point, ".", text);
}

// The widest elements come first, so that every tensor is aligned.
static cleat_status list_tensors(saving *s) {
    uint64_t end = 0, largest = 0;
    for (size_t size = sizeof(int64_t); size > 0; size /= 2) {
        for (int i = 0; i < s->trainer->variables.count; i++) {
            const cleat_tensor_desc *desc = cleat_trainer_variable(s->trainer, i);
            if (cleat_dtype_size(desc->dtype) != size)
                continue;
            ct_stored_tensor *added = CT_APPEND(&s->arena, &s->header.tensors);
            if (!added)
                return CT_NO_MEMORY();
            *added = (ct_stored_tensor){desc->name, desc->dtype, desc->shape, end,
                                        end + ct_dense_bytes(desc)};
            largest = CT_MAX(largest, added->end - end);
            end = added->end;
        }
    }
    s->buffer = ct_allocate(&s->arena, (size_t)largest, 1);
    return s->buffer ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status check_finite(const ct_stored_tensor *tensor, const void *data) {
    int count = ct_is_float(CT_PLAIN(tensor->dtype)) ? ct_elements(&tensor->shape) : 0;
    for (int i = 0; i < count; i++)
        if (!isfinite(ct_element_at(tensor->dtype, data, (size_t)i)))
            return CT_FAIL(CLEAT_ERROR_RANGE,
                           "\"%s\" is not finite, so nothing was saved: lower the learning rate "
                           "or clip the gradients, and go on from the last checkpoint",
                           tensor->name);
    return CLEAT_OK;
}

// The header is written again once the checksum is known, and is as long as before.
static cleat_status write_contents(FILE *file, void *user) {
    saving *s = user;
    uint64_t sum = 0;
    print_checksum(&s->header, sum, s->checksum);
    CT_TRY(ct_write_safetensors(file, &s->header));
    for (int i = 0; i < s->header.tensors.count && !ferror(file); i++) {
        const ct_stored_tensor *tensor = &s->header.tensors.items[i];
        size_t size = (size_t)(tensor->end - tensor->begin);
        CT_TRY(ct_read_variable(s->trainer, ct_find_variable(s->trainer, tensor->name), s->buffer));
        CT_TRY(check_finite(tensor, s->buffer));
        sum += hash_of(tensor->name, s->buffer, size);
        fwrite(s->buffer, 1, size, file);
    }
    if (ferror(file) || fseek(file, 0, SEEK_SET) != 0)
        return CT_FAIL(CLEAT_ERROR_FILE, "cannot write it: %s", strerror(errno));
    print_checksum(&s->header, sum, s->checksum);
    return ct_write_safetensors(file, &s->header);
}

cleat_status cleat_trainer_save(cleat_trainer *trainer, const char *path, const char *note) {
    CT_REQUIRE(trainer);
    CT_REQUIRE(path);
    CT_TRY(ct_check_unspoiled(trainer, "save"));
    CT_TRY(check_idle(trainer));
    saving s = {.trainer = trainer};
    char version[NUMBER_SIZE], steps[NUMBER_SIZE], rate[NUMBER_SIZE];
    snprintf(version, sizeof version, "%d", FORMAT_VERSION);
    snprintf(steps, sizeof steps, "%lld", (long long)trainer->steps);
    print_rate(trainer->optimiser.learning_rate, rate);
    const char *const texts[KEY_COUNT] = {version, trainer->optimiser.name, steps,
                                          rate,    note ? note : "",        s.checksum};
    ct_metadatum metadata[KEY_COUNT];
    for (int key = 0; key < KEY_COUNT; key++)
        metadata[key] = (ct_metadatum){keys[key], texts[key]};
    s.header.metadata.items = metadata;
    s.header.metadata.count = KEY_COUNT;
    cleat_status status = list_tensors(&s);
    if (status == CLEAT_OK)
        status = ct_write_file_with(path, write_contents, &s, true);
    if (status != CLEAT_OK)
        ct_blame("checkpoint", path);
    ct_arena_free(&s.arena);
    return status;
}

// ---- Loading ----

// Gives -1 for anything but digits.
static int64_t read_count(const char *text) {
    size_t digits = text ? strspn(text, "0123456789") : 0;
    return digits > 0 && digits < 19 && !text[digits] ? strtoll(text, NULL, 10) : -1;
}

static bool read_rate(const char *text, double *rate) {
    char local[NUMBER_SIZE], *end;
    if (!text || !*text || strlen(text) > NUMBER_SIZE / 2 || text[strspn(text, "0123456789.eE+-")])
        return false;
    respell(text, ".", localeconv()->decimal_point, local);
    *rate = strtod(local, &end);
    return !*end && ct_check_learning_rate(*rate) == CLEAT_OK;
}

static cleat_status read_metadata(const cleat_trainer *trainer, const ct_safetensors *header,
                                  ct_checkpoint *checkpoint) {
    const char *texts[KEY_COUNT];
    for (int key = 0; key < KEY_COUNT; key++)
        texts[key] = ct_find_metadatum(header, keys[key]);
    if (read_count(texts[VERSION]) < 1)
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "its metadata give no version under \"%s\", so Cleat did not write it: set "
                       "its tensors with cleat_trainer_write instead",
                       keys[VERSION]);
    if (read_count(texts[VERSION]) > FORMAT_VERSION)
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "its format has version %s, but this release reads up to %d: upgrade Cleat",
                       texts[VERSION], FORMAT_VERSION);
    checkpoint->steps = read_count(texts[STEPS]);
    checkpoint->note = texts[NOTE] ? texts[NOTE] : "";
    if (!texts[OPTIMISER] || checkpoint->steps < 0 || checkpoint->steps > CT_MOST_STEPS ||
        !read_rate(texts[LEARNING_RATE], &checkpoint->learning_rate))
        return CT_FAIL(CLEAT_ERROR_FILE, "its metadata lack a valid \"%s\", \"%s\" or \"%s\"",
                       keys[OPTIMISER], keys[STEPS], keys[LEARNING_RATE]);
    if (strcmp(texts[OPTIMISER], trainer->optimiser.name) != 0)
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "it was trained with %s, but this trainer has %s: use the same optimiser",
                       texts[OPTIMISER], trainer->optimiser.name);
    return CLEAT_OK;
}

// Allocates each variable's values.
static cleat_status match_tensors(ct_arena *arena, const cleat_trainer *trainer,
                                  const ct_safetensors *header, void **values) {
    static const char remedy[] = "first compile the same training step, with the same optimiser";
    for (int i = 0; i < header->tensors.count; i++) {
        const ct_stored_tensor *tensor = &header->tensors.items[i];
        int index = ct_find_variable(trainer, tensor->name);
        const cleat_tensor_desc *desc = cleat_trainer_variable(trainer, index);
        if (!desc)
            return CT_FAIL(CLEAT_ERROR_FILE, "it has \"%s\", which the trainer lacks: %s",
                           tensor->name, remedy);
        if (values[index])
            return CT_FAIL(CLEAT_ERROR_FILE, "it has \"%s\" twice", tensor->name);
        if (tensor->dtype != desc->dtype || !ct_same_shape(&tensor->shape, &desc->shape))
            return CT_FAIL(CLEAT_ERROR_FILE, "its \"%s\" is %s %s, but the trainer's is %s %s: %s",
                           tensor->name, cleat_dtype_name(tensor->dtype),
                           CT_SHAPE_TEXT(&tensor->shape), cleat_dtype_name(desc->dtype),
                           CT_SHAPE_TEXT(&desc->shape), remedy);
        values[index] = ct_allocate(arena, (size_t)ct_dense_bytes(desc), 1);
        if (!values[index])
            return CT_NO_MEMORY();
    }
    for (int i = 0; i < trainer->variables.count; i++)
        if (!values[i])
            return CT_FAIL(CLEAT_ERROR_FILE, "it lacks the trainer's \"%s\": %s",
                           cleat_trainer_variable(trainer, i)->name, remedy);
    return CLEAT_OK;
}

cleat_status ct_read_checkpoint(ct_arena *arena, const cleat_trainer *trainer, FILE *file,
                                ct_checkpoint *checkpoint) {
    ct_safetensors header;
    *checkpoint = (ct_checkpoint){.values = CT_NEW(arena, void *, trainer->variables.count)};
    if (!checkpoint->values)
        return CT_NO_MEMORY();
    CT_TRY(ct_read_safetensors(arena, file, &header));
    CT_TRY(read_metadata(trainer, &header, checkpoint));
    CT_TRY(match_tensors(arena, trainer, &header, checkpoint->values));
    uint64_t sum = 0;
    for (int i = 0; i < header.tensors.count; i++) {
        const ct_stored_tensor *tensor = &header.tensors.items[i];
        void *data = checkpoint->values[ct_find_variable(trainer, tensor->name)];
        size_t size = (size_t)(tensor->end - tensor->begin);
        if (fread(data, 1, size, file) != size)
            return CT_FAIL(CLEAT_ERROR_FILE, "it is cut short, inside \"%s\": copy it again",
                           tensor->name);
        sum += hash_of(tensor->name, data, size);
    }
    if (fgetc(file) != EOF)
        return CT_FAIL(CLEAT_ERROR_FILE, "it goes on after its last tensor: copy it again");
    char actual[NUMBER_SIZE];
    print_checksum(&header, sum, actual);
    const char *stated = ct_find_metadatum(&header, keys[CHECKSUM]);
    if (stated && strcmp(stated, actual) != 0)
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "it has changed since it was saved: use another copy or, if it was edited "
                       "on purpose, remove \"%s\" from its metadata",
                       keys[CHECKSUM]);
    return CLEAT_OK;
}

static cleat_status adopt(cleat_trainer *trainer, const ct_checkpoint *checkpoint,
                          const char **note) {
    ct_arena arena = {0};
    const char *text = ct_format(&arena, "%s", checkpoint->note);
    if (!text)
        return CT_NO_MEMORY();
    ct_arena_free(&trainer->note);
    trainer->note = arena;
    trainer->spoiled = true; // Until every variable is there.
    for (int i = 0; i < trainer->variables.count; i++) {
        cleat_tensor *tensor = trainer->variables.items[i]->current;
        CT_TRY(cleat_tensor_write(tensor, checkpoint->values[i],
                                  (size_t)ct_dense_bytes(&tensor->desc)));
    }
    trainer->spoiled = false;
    trainer->trained_by = 0;
    trainer->steps = checkpoint->steps;
    trainer->optimiser.learning_rate = checkpoint->learning_rate;
    if (note)
        *note = text;
    return CLEAT_OK;
}

cleat_status cleat_trainer_load(cleat_trainer *trainer, const char *path, const char **note) {
    CT_REQUIRE(trainer);
    CT_REQUIRE(path);
    CT_TRY(check_idle(trainer));
    FILE *file = ct_fopen(path, "rb");
    if (!file)
        return CT_FAIL(CLEAT_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    ct_arena arena = {0};
    ct_checkpoint checkpoint;
    cleat_status status = ct_read_checkpoint(&arena, trainer, file, &checkpoint);
    if (ferror(file))
        status = CT_FAIL(CLEAT_ERROR_FILE, "cannot read it: %s", strerror(errno));
    fclose(file);
    if (status == CLEAT_OK)
        status = adopt(trainer, &checkpoint, note);
    if (status != CLEAT_OK)
        ct_blame("checkpoint", path);
    ct_arena_free(&arena);
    return status;
}
