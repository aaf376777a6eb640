/* The device under test, and what it offers. */
#pragma once

#include "tests/samples/support/sample.h"

#include <stdbool.h>
#include <stdint.h>

extern struct session session;

extern struct features {
    bool out_of_order_queues, images, coarse_svm, fine_svm;
} features;

void device_open(void);
