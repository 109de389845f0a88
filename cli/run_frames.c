// A run for each raw frame on standard input.
//
// Two slots take turns: while the device works on one frame, the next is read and uploaded.
#include "frame_plan.h"
#include "outputs.h"
#include "run_modes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT_COUNT = 2, COLOURS = 3 };

typedef struct slot {
    uint8_t *pixels;
    cleat_tensor *frame;
    cleat_tensor **tensors; // For the outputs.
    void **outputs;
} slot;

typedef struct stream {
    run_session *session;
    cleat_plan *fitting;
    cleat_tensor *input; // What `fitting` gives the model.
    int output_count;
    slot slots[SLOT_COUNT];
    size_t frame_bytes, arrived; // The second is of the frame that is being read.
    long long started, finished;
    bool ended;
    int read_error;
} stream;

static tool_status create_slot(stream *frames, slot *turn) {
    const run_session *session = frames->session;
    turn->pixels = tool_allocate(frames->frame_bytes, 1);
    turn->outputs = outputs_create(session->plan);
    turn->tensors = tool_allocate((size_t)frames->output_count, sizeof(cleat_tensor *));
    for (int i = 0; i < frames->output_count; i++)
        TOOL_TRY(tool_check(cleat_tensor_create(
            session->context, cleat_plan_output(session->plan, i), &turn->tensors[i])));
    return tool_check(
        cleat_tensor_create(session->context, cleat_plan_input(frames->fitting, 0), &turn->frame));
}

// Destroying a tensor waits for its copy, so the arrays go last.
static void destroy_slot(const stream *frames, slot *turn) {
    cleat_tensor_destroy(turn->frame);
    for (int i = 0; turn->tensors && i < frames->output_count; i++)
        cleat_tensor_destroy(turn->tensors[i]);
    free(turn->tensors);
    outputs_free(turn->outputs);
    free(turn->pixels);
}

static tool_status prepare(stream *frames) {
    run_session *session = frames->session;
    const run_request *request = session->request;
    int width = request->frame_width, height = request->frame_height;
    if (!tool_start_streaming())
        return tool_fail(TOOL_BAD_INPUT,
                         "standard input is a terminal: pipe frames into it, as from ffmpeg -i "
                         "VIDEO -f rawvideo -pix_fmt rgb24 -s %dx%d -",
                         width, height);
    TOOL_TRY(session_check_takes_pictures(session, "a frame"));
    cleat_tensor_desc tensor;
    resample_target target =
        input_fit_picture(session->model, 0, width, height, &request->pictures, &tensor);
    TOOL_TRY(session_shape(session, &(input_set){{{"a frame", .array.shape = tensor.shape}}, 1}));
    TOOL_TRY(destination_prepare_many(request, NULL));
    TOOL_TRY(session_compile(session));

    const cleat_tensor_desc *input = cleat_plan_input(session->plan, 0);
    TOOL_TRY(frame_plan_create(session->context, width, height, &target, input, &frames->fitting));
    TOOL_TRY(tool_check(cleat_tensor_create(session->context, input, &frames->input)));
    frames->frame_bytes = (size_t)width * (size_t)height * COLOURS;
    frames->output_count = cleat_plan_output_count(session->plan);
    for (int i = 0; i < SLOT_COUNT; i++)
        TOOL_TRY(create_slot(frames, &frames->slots[i]));
    tool_note("frames of %d x %d are %s to %s, range %g,%g (%s), on %s", width, height,
              target.letterbox ? "letterboxed" : "stretched", tool_shape_text(&input->shape).text,
              target.low, target.high, input_range(session->model, 0, &request->pictures)->source,
              cleat_context_device(session->context)->name);
    return TOOL_OK;
}

static tool_status start_frame(stream *frames, slot *turn) {
    cleat_plan *plan = frames->session->plan;
    TOOL_TRY(tool_check(cleat_tensor_start_write(turn->frame, turn->pixels, frames->frame_bytes)));
    TOOL_TRY(tool_check(cleat_plan_run(frames->fitting, &turn->frame, &frames->input)));
    TOOL_TRY(tool_check(cleat_plan_reset(plan)));
    TOOL_TRY(tool_check(cleat_plan_run(plan, &frames->input, turn->tensors)));
    for (int i = 0; i < frames->output_count; i++) {
        const cleat_tensor_desc *output = cleat_plan_output(plan, i);
        size_t bytes = host_array_bytes(&(host_array){output->dtype, output->shape, NULL});
        TOOL_TRY(tool_check(cleat_tensor_start_read(turn->tensors[i], turn->outputs[i], bytes)));
    }
    frames->started++;
    return TOOL_OK;
}

static tool_status describe_frame(const stream *frames, const slot *turn, destination *place,
                                  cJSON *line) {
    const run_request *request = frames->session->request;
    int width = request->frame_width, height = request->frame_height;
    run_input input = {
        .is_picture = true,
        .width = width,
        .height = height,
        .applied = request->pictures,
        .image = {
            .width = width, .height = height, .samples = turn->pixels, .right = 1, .down = width}};
    char name[24];
    snprintf(name, sizeof name, "%06lld", frames->finished);
    cJSON_AddNumberToObject(line, "frame", (double)frames->finished);
    if (frames->session->results.kind == RESULT_NONE)
        outputs_describe(frames->session->plan, line);
    TOOL_TRY(destination_among_many(request, name, NULL, place));
    return session_deliver(frames->session, turn->outputs, &input, place, line);
}

static tool_status finish_frame(stream *frames, const slot *turn) {
    for (int i = 0; i < frames->output_count; i++)
        TOOL_TRY(tool_check(cleat_tensor_wait(turn->tensors[i])));
    TOOL_TRY(tool_check(cleat_tensor_wait(turn->frame)));
    destination place = {0};
    cJSON *line = cJSON_CreateObject();
    tool_status status = describe_frame(frames, turn, &place, line);
    destination_free(&place);
    frames->finished++;
    if (status == TOOL_OK)
        return tool_stream_json(line) ? TOOL_OK : TOOL_FAILED;
    cJSON_Delete(line);
    return status;
}

static bool is_ready(const stream *frames, const slot *turn) {
    for (int i = 0; i < frames->output_count; i++)
        if (cleat_tensor_is_busy(turn->tensors[i]))
            return false;
    return true;
}

static tool_status read_more(stream *frames) {
    slot *turn = &frames->slots[frames->started % SLOT_COUNT];
    long count =
        tool_read_stdin(turn->pixels + frames->arrived, frames->frame_bytes - frames->arrived);
    frames->ended = count <= 0;
    frames->read_error = count < 0 ? errno : 0;
    frames->arrived += count > 0 ? (size_t)count : 0;
    if (frames->arrived < frames->frame_bytes)
        return TOOL_OK;
    frames->arrived = 0;
    return start_frame(frames, turn);
}

// A read may block only while the device has nothing to do, so no result waits for the next frame.
static tool_status pump(stream *frames) {
    while (!frames->ended || frames->finished < frames->started) {
        long long pending = frames->started - frames->finished;
        const slot *oldest = &frames->slots[frames->finished % SLOT_COUNT];
        if (pending == SLOT_COUNT || (pending > 0 && (frames->ended || is_ready(frames, oldest))))
            TOOL_TRY(finish_frame(frames, oldest));
        else if (pending == 0 || tool_stdin_is_ready())
            TOOL_TRY(read_more(frames));
    }
    if (frames->read_error)
        return tool_fail(TOOL_FAILED, "cannot read standard input: %s",
                         strerror(frames->read_error));
    if (frames->arrived)
        return tool_fail(TOOL_BAD_INPUT,
                         "standard input ended %zu bytes into frame %lld, which takes %zu: check "
                         "that the frames are rgb24, of the size that --frame gives",
                         frames->arrived, frames->started, frames->frame_bytes);
    if (frames->started == 0)
        return tool_fail(
            TOOL_BAD_INPUT,
            "standard input ended before the first frame: check the program that feeds it");
    return TOOL_OK;
}

tool_status run_frames(run_session *session) {
    stream frames = {.session = session};
    tool_status status = prepare(&frames);
    if (status == TOOL_OK)
        status = pump(&frames);
    for (int i = 0; i < SLOT_COUNT; i++)
        destroy_slot(&frames, &frames.slots[i]);
    cleat_tensor_destroy(frames.input);
    cleat_plan_destroy(frames.fitting);
    return status;
}
