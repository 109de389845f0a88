// The three sources of `cleat run`'s inputs. Each takes an open session to its end.
#ifndef CLI_RUN_MODES_H
#define CLI_RUN_MODES_H

#include "session.h"

typedef tool_status run_mode(run_session *session);

run_mode run_files, run_folder, run_frames;

#endif
