/* What the commands that replay a trace many times have in common. */
#pragma once

#include "analysis/session.h"
#include "cli/options.h"
#include "cli/quirks.h"

extern char *cltape_role_texts[CLTAPE_ROLE_COUNT];
extern char **cltape_ignored_kernels;

// clang-format off
#define CLTAPE_IGNORE_OPTION \
    {"ignore-kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_ignored_kernels, \
     "Look past this kernel, whose results may rightly differ", "NAME"}

#define CLTAPE_PAIR_OPTIONS \
    {"good", 0, 0, G_OPTION_ARG_FILENAME, &cltape_role_texts[CLTAPE_GOOD], "The target that is right", "TARGET"}, \
    {"bad", 0, 0, G_OPTION_ARG_FILENAME, &cltape_role_texts[CLTAPE_BAD], "The target that is in doubt", "TARGET"}

#define CLTAPE_SESSION_OPTIONS \
    CLTAPE_TIMEOUT_OPTION, CLTAPE_ADAPTATION_OPTIONS, CLTAPE_SANDBOX_OPTION, CLTAPE_OPT_IN_QUIRK_OPTIONS, CLTAPE_JSON_OPTION
// clang-format on

/* These give an exit status, or CLTAPE_SESSION_FAILED with the session's error set. */
typedef int (*cltape_session_body)(struct cltape_session *session, char **operands);
typedef int (*cltape_pair_session_body)(struct cltape_session *session, struct cltape_pair pair);

enum {
    CLTAPE_SESSION_FAILED = -1
};

/* Sets a session up from the options and from the trace that is the first operand. Ctrl-C then ends
 * only its replays, so that the hunter can report what it has. Gives the exit status. */
int cltape_run_session(cltape_session_body body, char **operands);

/* Opens the targets of --good and --bad for the hunter. */
int cltape_with_pair(struct cltape_session *session, cltape_pair_session_body body);
