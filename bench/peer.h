// CLBlast at work on one problem, by each of the methods it has for it. Everything but the
// routines' own calls is done beforehand: uploads, changes of layout and allocations.
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "clblast.h"
#include "common/tool.h"
#include "shapes.h"

enum { PEER_METHOD_COUNT = 6 };

typedef struct peer peer;

// The operands are on the host, laid out as Cleat takes them. A peer that cannot have its memory
// says so on stderr, and is NULL.
typedef peer *peer_constructor(const clblast *routines, cleat_context *context,
                               const workload *work, float *const *operands);
peer_constructor peer_create_gemm, peer_create_conv;
void peer_destroy(peer *state);

bool peer_has_method(const peer *state, int method);
tool_phrase peer_method_name(const peer *state, int method);
// Enqueues one run on the context's queue. Returns 0, or CLBlast's error code.
int peer_enqueue(const peer *state, int method);

cleat_tensor *peer_output(const peer *state);
// Rearranges a copy of that tensor's contents into Cleat's layout.
void peer_convert_output(const peer *state, float *values);

#endif
