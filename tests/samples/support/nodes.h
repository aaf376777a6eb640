/* A linked list in shared memory: pointers that are stored inside allocations. */
#pragma once

#include "tests/samples/support/rig.h"

struct node {
    uint8_t bytes[BYTES];
    struct node *next;
    struct node *last; /* the kernel stores this one, in the first node */
};

/* Its `increment` takes the first node, and works on all of them. */
struct rig open_list_rig(void);
