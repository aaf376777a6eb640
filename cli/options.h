/* The options that several commands share. GLib parses them into `cltape_flags`, and the functions
 * here turn them into replay options, quirk rules and a session. */
#pragma once

#include "analysis/session.h"
#include "cli/cli.h"

/* The values as they were typed. */
extern struct cltape_flags {
    char *timeout, *repeat, *tolerance, *untyped, *programs_from, *build_options, *effort, *sources;
    char *targets[CLTAPE_ROLE_COUNT]; /* of --good and --bad */
    char **witnesses, **quirk_files, **ignored_kernels;
    gboolean is_exact, is_strict, may_change_local_size, is_unconfined;
    gboolean wants_no_quirks, wants_shipped_quirks, wants_no_check;
    bool judges_recording; /* a command that takes --sources sets this; see sources_option.h */
} cltape_flags;

// clang-format off
#define CLTAPE_COMPARISON_OPTIONS \
    {"tolerance", 0, 0, G_OPTION_ARG_STRING, &cltape_flags.tolerance, \
     "Allow such differences: 1e-4, 0.5%, 8ulp, abs=1e-6, int=1; several between commas", "LIMITS"}, \
    {"exact", 0, 0, G_OPTION_ARG_NONE, &cltape_flags.is_exact, \
     "Allow no difference, even on another driver", NULL}, \
    {"untyped-as", 0, 0, G_OPTION_ARG_STRING, &cltape_flags.untyped, \
     "Compare bytes of no known type as this one, such as float", "TYPE"}, \
    {"witness", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_flags.witnesses, \
     "Ask this target which bytes kernels leave unwritten, and what they print", "TARGET"}

#define CLTAPE_TIMEOUT_OPTION \
    {"timeout", 0, 0, G_OPTION_ARG_STRING, &cltape_flags.timeout, \
     "Call it a hang if one call takes longer (default: 300 + 10 times what it took before)", "SECONDS"}

#define CLTAPE_ADAPTATION_OPTIONS \
    {"strict", 0, 0, G_OPTION_ARG_NONE, &cltape_flags.is_strict, "Adapt nothing to the target", NULL}, \
    {"any-local-size", 0, 0, G_OPTION_ARG_NONE, &cltape_flags.may_change_local_size, \
     "Shrink work-groups that are too large, though that can change what a kernel means", NULL}, \
    {"programs-from", 0, 0, G_OPTION_ARG_FILENAME, &cltape_flags.programs_from, \
     "Rebuild foreign binaries from the sources in this trace", "TRACE"}, \
    {"build-options", 0, 0, G_OPTION_ARG_FILENAME, &cltape_flags.build_options, \
     "Add these to every build", "OPTIONS"}

#define CLTAPE_SOURCES_OPTION \
    {"sources", 0, 0, G_OPTION_ARG_FILENAME, &cltape_flags.sources, \
     "Build the kernels and headers from today's files in this folder", "DIR"}

#define CLTAPE_SANDBOX_OPTION \
    {"no-sandbox", 0, 0, G_OPTION_ARG_NONE, &cltape_flags.is_unconfined, \
     "Let the driver and the trace's kernels reach your files and the network", NULL}

#define CLTAPE_CHECK_OPTION \
    {"no-check", 0, 0, G_OPTION_ARG_NONE, &cltape_flags.wants_no_check, \
     "Do not look for the program's own faults in the launch that differs", NULL}

#define CLTAPE_EFFORT_OPTION \
    {"effort", 0, 0, G_OPTION_ARG_STRING, &cltape_flags.effort, \
     "Spend about so long on reducing the source (default: 600)", "SECONDS"}

#define CLTAPE_FALLBACK_OPTION(text) \
    {"fallback", 0, 0, G_OPTION_ARG_FILENAME, &(text), \
     "Run the kernels that quirk rules name for it on this device", "TARGET"}

#define CLTAPE_REPEAT_OPTION(help) {"repeat", 0, 0, G_OPTION_ARG_STRING, &cltape_flags.repeat, help, "N"}

#define CLTAPE_QUIRK_OPTIONS \
    {"quirks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_flags.quirk_files, "Add the quirk rules in this file", "FILE"}, \
    {"no-quirks", 0, 0, G_OPTION_ARG_NONE, &cltape_flags.wants_no_quirks, "Use no quirk rule at all", NULL}

/* The commands that look for a driver's faults use rules only on request, since rules hide
 * faults. */
#define CLTAPE_OPT_IN_QUIRK_OPTIONS \
    {"quirks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_flags.quirk_files, "Use the quirk rules in this file", "FILE"}, \
    {"with-quirks", 0, 0, G_OPTION_ARG_NONE, &cltape_flags.wants_shipped_quirks, "Use the shipped quirk rules", NULL}, \
    {"no-quirks", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &cltape_flags.wants_no_quirks, NULL, NULL}

#define CLTAPE_IGNORE_OPTION \
    {"ignore-kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_flags.ignored_kernels, \
     "Look past this kernel, whose results may rightly differ", "NAME"}

#define CLTAPE_PAIR_OPTIONS \
    {"good", 0, 0, G_OPTION_ARG_FILENAME, &cltape_flags.targets[CLTAPE_GOOD], "The target that is right", "TARGET"}, \
    {"bad", 0, 0, G_OPTION_ARG_FILENAME, &cltape_flags.targets[CLTAPE_BAD], "The target that is in doubt (default: the recording)", "TARGET"}

#define CLTAPE_SESSION_OPTIONS \
    CLTAPE_TIMEOUT_OPTION, CLTAPE_ADAPTATION_OPTIONS, CLTAPE_SANDBOX_OPTION, CLTAPE_OPT_IN_QUIRK_OPTIONS, CLTAPE_JSON_OPTION
// clang-format on

/* Fills in the replay options from the flags. Fails if a value is malformed, or if two flags
 * contradict each other. */
bool cltape_flags_parse(struct cltape_replay_options *options, struct cltape_error *error);

/* Parses an option's number, which must be above 0. The error says that `option` needs `what`. */
bool cltape_parse_positive(const char *text, const char *option, const char *what, double *number,
                           struct cltape_error *error);

/* Gives the seconds of CLTAPE_EFFORT_OPTION. */
bool cltape_flags_effort(double *seconds, struct cltape_error *error);

/* Returns the given flags that bear on a verdict, each after a space and quoted for a shell. Free
 * the text. */
char *cltape_flags_as_words(void);

/* Reads the shipped rules, if it `has_shipped`, and those of --quirks. With --no-quirks the list is
 * empty. Returns NULL if a file cannot be read. */
GPtrArray *cltape_quirks_load(bool has_shipped, struct cltape_error *error);

enum {
    CLTAPE_SESSION_FAILED = -1
};

/* Returns an exit status, or CLTAPE_SESSION_FAILED with the session's error set. */
typedef int (*cltape_session_body)(struct cltape_session *session, char **operands);

/* Sets up a session from the flags and the trace that is the first operand, runs `body` in it, and
 * returns the exit status. Ctrl-C ends only the session's replays, so that `body` can still report
 * what it has found. */
int cltape_session_run(cltape_session_body body, char **operands);
