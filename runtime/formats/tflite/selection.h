// Which of a model's outputs hold a detector's results. Exporters differ in their order and names.
#ifndef CT_FORMATS_TFLITE_SELECTION_H
#define CT_FORMATS_TFLITE_SELECTION_H

#include "formats/format.h"
#include "formats/tflite/network.h"

ct_box_selection ct_tflite_find_selection(const ct_tflite_network *network);

#endif
