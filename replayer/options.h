/* How the user wants a trace replayed. A zeroed one is the default, without any quirk rule. */
#pragma once

#include "replayer/checks/tolerance.h"
#include "replayer/targets/survey.h"

struct cltape_replay_options {
    double timeout; /* seconds for each call; 0 derives a limit from how long it took before */
    unsigned repeat;
    bool only_checks;
    struct cltape_tolerance tolerance;

    bool is_strict;
    bool may_change_local_size;
    const GPtrArray *rules;
    struct cltape_survey *fallback;
    const char *programs_from;

    const char *build_options;
    char **replacements; /* PROGRAM=FILE */
    const char *dump_folder;
    bool keeps_results; /* of every call, going on past the verdict */
};
