// The compiler of a strict device. The real one takes too much, so clang first compiles each
// program for this device's language and extensions.
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Without -cl-std it is the latest 1.x that the device has. A later one than it has gives 0.
static int language_of(const note *program) {
    static const char option[] = "-cl-std=CL";
    int has = device_version(program->device, CL_DEVICE_OPENCL_C_VERSION);
    const char *named = strstr(program->options, option);
    if (!named)
        return has < 12 ? has : 12;
    int wanted = version_in(named);
    return wanted <= has ? wanted : 0;
}

// The target has 32-bit pointers, so that any 64-bit integer is of the program's own making.
static char *arguments_for(const note *program, const char *options, bool every_extension) {
    int language = language_of(program);
    text arguments;
    open_text(&arguments);
    fprintf(arguments.file,
            "-x cl --target=spir -cl-std=CL%d.%d -O0 -S -emit-llvm -o - -Xclang -cl-ext=-all",
            language / 10, language % 10);
    char *rest, *claimed = format_text("%s", claimed_extensions(program->device));
    for (char *name = strtok_r(claimed, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        if (every_extension || strstr(program->source, name))
            fprintf(arguments.file, ",+%s", name);
    free(claimed);
    if (is_embedded(program->device))
        fputs(" -D__EMBEDDED_PROFILE__=1", arguments.file);
    // Only the full header has Intel's functions, and vload_half without cl_khr_fp16.
    if (every_extension)
        fputs(" -cl-no-stdinc -Xclang -finclude-default-header", arguments.file);
    if (every_extension && claims_extension(program->device, "cl_intel_subgroups"))
        fputs(" -Dcl_intel_subgroups", arguments.file);
    // Its warnings tell of extensions.
    fprintf(arguments.file, " %s", strncmp(options, "-w ", 3) == 0 ? options + 3 : options);
    return close_text(&arguments);
}

static char *write_scratch_file(const char *content) {
    const char *folder = setting("TMPDIR");
    char *path = format_text("%s/fakecl-XXXXXX", folder ? folder : "/tmp");
    int file = mkstemp(path);
    size_t size = strlen(content);
    if (file < 0 || write(file, content, size) != (ssize_t)size || close(file) != 0)
        give_up("cannot write", path);
    return path;
}

// Its messages, and then the outline of the program if it made one.
static char *run_clang(const char *arguments, const char *source) {
    char *argument_file = write_scratch_file(arguments), *source_file = write_scratch_file(source);
    char *command = format_text("LD_PRELOAD= clang '@%s' - <'%s' 2>&1", argument_file, source_file);
    FILE *pipe = popen(command, "r");
    if (!pipe)
        give_up("cannot run", command);
    char *output = read_to_end(pipe, NULL);
    int status = pclose(pipe);
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 1)
        give_up("a strict device needs a working clang", output);
    char *outline = outline_of(output);
    remove(argument_file);
    remove(source_file);
    free(argument_file);
    free(source_file);
    free(command);
    free(output);
    return outline;
}

// clang only warns of a pragma that enables what the device lacks.
static bool enables_foreign_extension(const note *program) {
    static const char words[] = "OpenCL extension '";
    for (const char *at = program->outline; (at = strstr(at, words));) {
        at += sizeof words - 1;
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "'"), at);
        if (!claims_extension(program->device, name))
            return true;
    }
    return false;
}

// NULL if the program keeps to the language.
static const char *rule_broken_by(const note *program) {
    if (enables_foreign_extension(program))
        return "extension";
    if (!outline_has_code(program->outline))
        return strstr(program->outline, "requires cl_") ? "extension" : "language";
    if (is_embedded(program->device) && !claims_extension(program->device, "cles_khr_int64") &&
        outline_has_long(program->outline))
        return "64-bit integers";
    return NULL;
}

static void compile(note *program, real_input input, bool every_extension) {
    char *arguments = arguments_for(program, input.options, every_extension);
    const char *const key[] = {arguments, input.source, NULL};
    free(program->outline);
    program->outline = store_load(key, NULL);
    if (!program->outline) {
        program->outline = run_clang(arguments, input.source);
        store_save(key, program->outline, strlen(program->outline));
    }
    free(arguments);
}

cl_int compile_strictly(note *program, real_input input) {
    if (!language_of(program))
        return break_rule(CL_INVALID_BUILD_OPTIONS, "language", "too new: %s", program->options);
    // Most programs need only the extensions that they name. That is quicker, and the same for many
    // devices.
    compile(program, input, false);
    if (!outline_has_code(program->outline))
        compile(program, input, true);
    const char *rule = rule_broken_by(program);
    if (!rule)
        return CL_SUCCESS;
    program->log = format_text("fakecl: error: %s\n%s", rule, program->outline);
    if (strstr(program->outline, "\n#error"))
        return CL_BUILD_PROGRAM_FAILURE; // It has looked at its compiler, and declined.
    return break_rule(CL_BUILD_PROGRAM_FAILURE, rule, "with %s\n%s", program->options,
                      program->outline);
}
