/* Tells a signal that was sent to `cltape record` alone, which it must pass on, from one sent to
 * the whole process group, which the program already has. The probe is an idle process in the same
 * group, which is asked whether it got the signal too. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct cltape_signal_probe {
    pid_t process;
    int socket;
};

/* The signals in question must be blocked first. If the probe cannot start, it sees none. */
void cltape_signal_probe_init(struct cltape_signal_probe *probe);
bool cltape_signal_probe_saw(const struct cltape_signal_probe *probe, int signal);
void cltape_signal_probe_release(const struct cltape_signal_probe *probe);
