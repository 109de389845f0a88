// The checkpoint file: what is written, what is read, and what is refused. No kernel needs to run.
#include "base/file.h"
#include "device/rig.h"
#include "train/models.h"

#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>

static cleat_context *context;
static cleat_trainer *trainer;

// Its variables outlive the step.
static void start(void) {
    model_rig_start();
    context = watched_context_create(CLEAT_CONTEXT(.family = "generic"));
    MUST(cleat_trainer_create(context, &CLEAT_TRAINER(.momentum = 0.5), &trainer));
    cleat_graph *graph;
    cleat_value unused;
    MUST(cleat_graph_create(&graph));
    MUST(cleat_graph_state(graph, &CLEAT_TENSOR(.name = "on", .dtype = CLEAT_BOOL), &unused));
    MUST(cleat_graph_state(graph, &CLEAT_TENSOR(.name = "count", .dtype = CLEAT_INT32), &unused));
    cleat_value weight = model_weight(graph, "w", CLEAT_SHAPE(1, 2), 1, NULL);
    cleat_plan_destroy(model_compile(trainer, graph, CLEAT_STEP(.loss = model_sum(graph, weight))));
}

static void finish(void) {
    cleat_trainer_destroy(trainer);
    watched_context_destroy(context);
    rig_stop();
}

TestSuite(checkpoint, .init = start, .fini = finish);

// Every release must read this file, which is version 1.
static const char first_header[] =
    "{\"__metadata__\":{\"cleat_checkpoint\":\"1\",\"optimiser\":\"SGD\",\"steps\":\"4294967298\","
    "\"learning_rate\":\"0.025\",\"note\":\"caf\xc3\xa9 \\\"2\\\"\\u000a\\\\\","
    "\"checksum\":\"89d225da406b2b3c\"},"
    "\"count\":{\"dtype\":\"I32\",\"shape\":[],\"data_offsets\":[0,4]},"
    "\"w\":{\"dtype\":\"F32\",\"shape\":[1,2],\"data_offsets\":[4,12]},"
    "\"w/momentum\":{\"dtype\":\"F32\",\"shape\":[1,2],\"data_offsets\":[12,20]},"
    "\"on\":{\"dtype\":\"BOOL\",\"shape\":[],\"data_offsets\":[20,21]}}   ";
static const unsigned char first_data[21] = {7,    1, 0, 0,    0,    0, 0xc0, 0x3f, 0,    0, 0,
                                             0xc0, 0, 0, 0x80, 0x3e, 0, 0,    0x40, 0x40, 1};
static const char first_note[] = "caf\xc3\xa9 \"2\"\n\\";

static snapshot assemble(const char *header) {
    size_t length = strlen(header);
    snapshot file = {ct_allocate(&rig_arena, 8 + length + sizeof first_data + 1, 1),
                     8 + length + sizeof first_data};
    file.bytes[0] = (char)(length & 0xff);
    file.bytes[1] = (char)(length >> 8);
    memcpy(file.bytes + 8, header, length + 1);
    memcpy(file.bytes + 8 + length, first_data, sizeof first_data);
    return file;
}

static const char *replaced(const char *text, const char *old, const char *by) {
    const char *found = strstr(text, old);
    cr_assert_not_null(found, "no %s in %s", old, text);
    return ct_format(&rig_arena, "%.*s%s%s", (int)(found - text), text, by, found + strlen(old));
}

static const char *without_checksum(void) {
    return replaced(first_header, "\"checksum\"", "\"remark\"");
}

static cleat_status load(snapshot file, const char **note) {
    const char *path = rig_path("given");
    MUST(ct_write_file(path, file.bytes, file.size));
    return cleat_trainer_load(trainer, path, note);
}

static snapshot contents_of(const char *path) {
    snapshot file;
    MUST(ct_read_file(&rig_arena, path, 1 << 20, (void **)&file.bytes, &file.size));
    return file;
}

static int count_files(const char *folder) {
    DIR *listing = opendir(folder);
    int count = -2;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

Test(checkpoint, version_1_is_read_and_written_again_byte_for_byte) {
    const char *note, *path = rig_path("new/\xc3\xa9t\xc3\xa9.safetensors");
    MUST(load(assemble(first_header), &note));
    cr_expect_str_eq(note, first_note);
    cr_expect_eq(cleat_trainer_steps(trainer), INT64_C(4294967298));
    cr_expect_eq(cleat_trainer_learning_rate(trainer), 0.025);
    float weight[2], momentum[2];
    int32_t count;
    MUST(cleat_trainer_read(trainer, "w", weight, sizeof weight));
    MUST(cleat_trainer_read(trainer, "w/momentum", momentum, sizeof momentum));
    MUST(cleat_trainer_read(trainer, "count", &count, sizeof count));
    cr_expect(weight[0] == 1.5f && weight[1] == -2 && momentum[0] == 0.25f && momentum[1] == 3 &&
              count == 263);
    MUST(cleat_trainer_save(trainer, path, note));
    cr_expect(same_snapshot(contents_of(path), assemble(first_header)), "%s",
              contents_of(path).bytes + 8);
    cr_expect_eq(count_files(rig_path("new")), 1);
}

Test(checkpoint, version_1_of_the_other_optimisers_is_read) {
    static const char *const names[] = {[CLEAT_RMSPROP] = "RMSprop", [CLEAT_ADAM] = "Adam"};
    for (cleat_optimiser optimiser = CLEAT_RMSPROP; optimiser <= CLEAT_ADAM; optimiser++) {
        cleat_trainer_destroy(trainer);
        MUST(cleat_trainer_create(context, &CLEAT_TRAINER(.optimiser = optimiser), &trainer));
        snapshot file = assemble(replaced("{\"__metadata__\":{\"cleat_checkpoint\":\"1\","
                                          "\"optimiser\":\"SGD\",\"steps\":\"3\","
                                          "\"learning_rate\":\"1e-05\"}}",
                                          "SGD", names[optimiser]));
        file.size -= sizeof first_data; // A trainer without a step has no variables.
        MUST(load(file, NULL));
        cr_expect(cleat_trainer_steps(trainer) == 3 &&
                  cleat_trainer_learning_rate(trainer) == 1e-5);
    }
}

Test(checkpoint, a_learning_rate_comes_back_exactly) {
    const double rates[] = {0, 0.1 + 0.2, 1e-300, 1.0 / 3, 0.001f};
    for (int i = 0; i < CT_COUNT(rates); i++) {
        const char *note;
        MUST(cleat_trainer_set_learning_rate(trainer, rates[i]));
        MUST(cleat_trainer_save(trainer, rig_path("saved"), NULL));
        MUST(cleat_trainer_set_learning_rate(trainer, 7));
        MUST(cleat_trainer_load(trainer, rig_path("saved"), &note));
        cr_expect_eq(cleat_trainer_learning_rate(trainer), rates[i]);
        cr_expect_str_empty(note);
    }
}

Test(checkpoint, another_program_may_spell_the_header_its_own_way) {
    static const char on[] = "\"on\":{\"dtype\":\"BOOL\",\"shape\":[],\"data_offsets\":[20,21]}";
    const char *note, *header = replaced(first_header, ct_format(&rig_arena, ",%s", on), "");
    header = replaced(header, "{",
                      "{\r\n\t\"\\u006fn\" : { \"data_offsets\" : [ 20 , 21 ] , "
                      "\"shape\" : [ ] , \"dtype\" : \"BOOL\" } ,\n");
    header = replaced(replaced(header, "w/", "w\\/"), "\xc3\xa9", "\\u00E9");
    MUST(load(assemble(replaced(header, "\\u000a", "\\n")), &note));
    cr_expect_str_eq(note, first_note);
    MUST(load(assemble(replaced(without_checksum(), "caf", "\\ud83d\\ude00\\u20ac")), &note));
    ASSERT_HAS(note, "\xf0\x9f\x98\x80\xe2\x82\xac\xc3\xa9");
}

Test(checkpoint, a_file_that_does_not_match_is_refused_and_changes_nothing) {
    static const char *const edits[][3] = {
        {"\"1\"", "\"2\"", "has version 2, but this release reads up to 1"},
        {"cleat_checkpoint", "format", "Cleat did not write it"},
        {"SGD", "Adam", "trained with Adam, but this trainer has SGD"},
        {"4294967298", "-1", "lack a valid"},
        {"4294967298", "99999999999999999999", "lack a valid"},
        {"0.025", "1e999", "lack a valid"},
        {"0.025", "0,025", "lack a valid"},
        {"\"count\"", "\"total\"", "has \"total\", which the trainer lacks"},
        {",\"on\":{\"dtype\":\"BOOL\",\"shape\":[],\"data_offsets\":[20,21]}", "",
         "lacks the trainer's \"on\""},
        {"w/momentum", "w", "has \"w\" twice"},
        {"[1,2]", "[2,1]", "its \"w\" is float32 [2,1], but the trainer's is float32 [1,2]"},
        {"[1,2]", "[1,1,1,1,1,1,2]", "its \"w\" is other"},
        {"I32", "U32", "its \"count\" is other"},
        {"[1,2]", "[2147483647,2147483647,2147483647]", "do not match its shape"},
        {"[4,12]", "[12,4]", "do not match its shape"},
        {"[12,20]", "[8,16]", "overlaps"},
        {"[20,21]", "[21,22]", "follows a gap"},
        {"[0,4]", "[0,4.0]", "damaged near byte"},
        {"[0,4]", "[0,18446744073709551620]", "damaged"},
        {"\"shape\":[],", "", "damaged"},
        {"\"4294967298\"", "5", "damaged"},
        {"caf", "\\ud800", "damaged"},
        {"caf", "\\u0000", "damaged"},
        {"caf", "\\x", "damaged"},
        {"caf", "\xc0\xaf", "damaged"},
        {"21]}}", "21]}}}", "damaged"},
    };
    snapshot before = model_snapshot(&rig_arena, trainer);
    for (int i = 0; i < CT_COUNT(edits); i++)
        ASSERT_FAILS(load(assemble(replaced(without_checksum(), edits[i][0], edits[i][1])), NULL),
                     CLEAT_ERROR_FILE, edits[i][2]);
    ASSERT_FAILS(cleat_trainer_load(trainer, rig_path("absent"), NULL), CLEAT_ERROR_FILE, "absent");
    ASSERT_FAILS(cleat_trainer_load(trainer, rig_path(""), NULL), CLEAT_ERROR_FILE, "directory");
    cr_expect(same_snapshot(before, model_snapshot(&rig_arena, trainer)));
    cr_expect_eq(cleat_trainer_steps(trainer), 0);
    cr_expect_eq(cleat_trainer_learning_rate(trainer), 0.01);
}

// Only a checksum's own name can change unnoticed, and then all else is whole.
Test(checkpoint, any_cut_and_any_changed_byte_is_noticed) {
    snapshot before = model_snapshot(&rig_arena, trainer), file = assemble(first_header);
    const char *key = strstr(file.bytes + 8, "checksum");
    for (size_t i = 0; i < file.size; i++) {
        ASSERT_STATUS(load((snapshot){file.bytes, i}, NULL), CLEAT_ERROR_FILE);
        if (file.bytes + i >= key && file.bytes + i < key + strlen("checksum"))
            continue;
        file.bytes[i] ^= 1;
        cr_assert_eq(load(file, NULL), CLEAT_ERROR_FILE, "byte %zu can change", i);
        file.bytes[i] ^= 1;
    }
    ASSERT_FAILS(load((snapshot){file.bytes, file.size + 1}, NULL), CLEAT_ERROR_FILE, "goes on");
    cr_expect(same_snapshot(before, model_snapshot(&rig_arena, trainer)));
}

static cleat_status save_on_a_full_disk(const char *path, rlim_t room) {
    struct rlimit usual;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
    cleat_status status = cleat_trainer_save(trainer, path, "later");
    setrlimit(RLIMIT_FSIZE, &usual);
    return status;
}

Test(checkpoint, a_save_that_fails_leaves_the_last_one_and_no_litter) {
    const char *path = rig_path("run/last");
    MUST(cleat_trainer_save(trainer, path, NULL));
    snapshot good = contents_of(path);
    ASSERT_FAILS(save_on_a_full_disk(path, good.size - 8), CLEAT_ERROR_FILE, "cannot write");
    ASSERT_FAILS(cleat_trainer_save(trainer, path, "caf\xe9"), CLEAT_ERROR_ARGUMENT, "not UTF-8");
    ASSERT_FAILS(cleat_trainer_save(trainer, rig_path("run"), NULL), CLEAT_ERROR_FILE, "directory");
    MUST(cleat_trainer_write(trainer, "w/momentum", (float[]){0, INFINITY}, 2 * sizeof(float)));
    ASSERT_FAILS(cleat_trainer_save(trainer, path, NULL), CLEAT_ERROR_RANGE,
                 "\"w/momentum\" is not finite");
    cr_expect(same_snapshot(good, contents_of(path)));
    cr_expect_eq(count_files(rig_path("run")), 1);
}
