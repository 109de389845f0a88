// Decodes operators' option tables.
#ifndef CT_FORMATS_TFLITE_OPTIONS_H
#define CT_FORMATS_TFLITE_OPTIONS_H

#include "base/arena.h"
#include "formats/flatbuffer.h"
#include "formats/tflite/network.h"

// Copies a vector of 32-bit integers, which need not be aligned in the file.
cleat_status ct_tflite_read_ints(ct_arena *arena, ct_fb_table table, int field,
                                 ct_tflite_ints *ints);

// Fills in the options of `op`, whose code and name are set, from a BuiltinOptions union.
cleat_status ct_tflite_read_options(ct_arena *arena, int tag, ct_fb_table table,
                                    ct_tflite_operator *op);

#endif
