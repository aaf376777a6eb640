/* The environment that drivers get. A kernel on a CPU device can read all of a worker's memory, and
 * CI keeps its secrets in variables. So a command that confines its workers first replaces itself
 * with a process that has only the variables that it and drivers need. No byte of the others can
 * then reach a worker, not even in the padding of a structure that is copied to it. */
#pragma once

#include "replayer/targets/device_list.h"
#include "replayer/targets/target.h"

/* This variable lists the names of further variables for drivers, which may have wildcards. */
#define CLTAPE_DRIVER_ENV "CLTAPE_DRIVER_ENV"

/* Returns the names of the variables that look like drivers' settings, and are left out because
 * they may hold credentials; or NULL. Free it. */
char *cltape_environment_withheld(void);

/* Runs this command anew with those variables alone. It returns true if there are no others, and
 * false if the system refuses. Call it before anything has been read or written. */
bool cltape_environment_restrict(char **argv, struct cltape_error *error);

/* Whether this process has passed that step, so that drivers may lack a variable of the user's. */
bool cltape_environment_is_restricted(void);

/* Returns the sorted NAME=VALUE settings that drivers have on a target: its own, and those of this
 * process's environment that are known as settings or listed in CLTAPE_DRIVER_ENV. Free them. */
char **cltape_environment_settings(const struct cltape_target *target);

/* Returns a worker's environment: this process's, with the settings of its targets. Either may be
 * NULL. Free it with g_strfreev. */
char **cltape_environment_for(const struct cltape_target *target,
                              const struct cltape_target *fallback);

/* Gives a platform's info with the settings that a worker has on this target, as
 * CLTAPE_PLATFORM_SETTINGS. */
struct cltape_value cltape_info_add_target(struct cltape_arena *arena,
                                           const struct cltape_value *info,
                                           const struct cltape_target *target);

/* Returns a sentence for each setting that can change results and is not as in `platform_info`, and
 * one for the stack limit of a CPU device; so an empty array means the same settings.
 * `platform_info` is a pairing's, or its `reference_platform_info`, and may be NULL. `origin` is
 * what the sentences call that: "the recording". */
GPtrArray *cltape_settings_differences(const struct cltape_device *device,
                                       const struct cltape_value *platform_info,
                                       const char *origin);
