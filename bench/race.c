#include "race.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 9, TURN_MS = 80, QUICK_ROUNDS = 3, QUICK_TURN_MS = 20, MAX_TURN_RUNS = 200 };

typedef struct lane {
    double times[ROUNDS * MAX_TURN_RUNS];
    double fastest;
    bool dropped;
} lane;

static tool_status take_turn(entrant *runner, lane *record, double turn_ms) {
    double spent = 0;
    for (int i = 0; i < MAX_TURN_RUNS && spent < turn_ms; i++) {
        double start = tool_milliseconds();
        TOOL_TRY(runner->run(runner->job));
        double ms = tool_milliseconds() - start;
        if (runner->runs == 0 || ms < record->fastest)
            record->fastest = ms;
        record->times[runner->runs++] = ms;
        spent += ms;
    }
    return TOOL_OK;
}

// The margin narrows as the rounds add evidence, so one disturbed turn does not cost the peer its
// best method.
static void drop_stragglers(lane *methods, int count, int rounds_done) {
    double best = INFINITY;
    for (int i = 0; i < count; i++)
        best = fmin(best, methods[i].fastest);
    for (int i = 0; i < count; i++)
        methods[i].dropped |= methods[i].fastest > best * (1 + 1.0 / rounds_done);
}

static tool_status run_rounds(entrant *entrants, lane *lanes, int count, bool quick) {
    for (int done = 1; done <= (quick ? QUICK_ROUNDS : ROUNDS); done++) {
        for (int i = 0; i < count; i++)
            if (!lanes[i].dropped)
                TOOL_TRY(take_turn(&entrants[i], &lanes[i], quick ? QUICK_TURN_MS : TURN_MS));
        drop_stragglers(lanes + 1, count - 1, done);
    }
    for (int i = 0; i < count; i++)
        entrants[i].ms =
            lanes[i].dropped ? INFINITY : tool_median(lanes[i].times, entrants[i].runs);
    return TOOL_OK;
}

tool_status race(entrant *entrants, int count, bool quick) {
    lane *lanes = tool_allocate((size_t)count, sizeof *lanes);
    tool_status status = run_rounds(entrants, lanes, count, quick);
    free(lanes);
    return status;
}
