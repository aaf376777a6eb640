/* The file in which the sample heartbeat keeps count. */
#pragma once

enum {
    PULSE_PAUSE_MS = 4,
    PULSE_BYTES = 40000, /* of fresh data for each beat */
};

struct pulse {
    volatile int collector, program;
    volatile int beats; /* launches that have returned */
};
