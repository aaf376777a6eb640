/* Tells a signal sent to `cltape record` alone, which it must pass on, from one sent to the whole
 * process group, which the program already has. A process that only sits in the group knows. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct cltape_witness {
    pid_t process;
    int socket;
};

/* The signals in question must be blocked. Without a witness, no signal counts as seen. */
void cltape_witness_init(struct cltape_witness *witness);
bool cltape_witness_saw(const struct cltape_witness *witness, int signal);
void cltape_witness_release(const struct cltape_witness *witness);
