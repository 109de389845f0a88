// Generators of forward networks whose gradients exist and tell something.
#ifndef TESTS_TRAIN_CASES_H
#define TESTS_TRAIN_CASES_H

#include "ops/cases.h"

network_generator generate_sloped_activation, generate_sloped_unary, generate_sloped_binary;
network_generator generate_sloped_softmax, generate_sloped_reduce, generate_sloped_gather;
network_generator generate_branches;

#endif
