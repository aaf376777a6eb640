/* The options of all commands that replay. */
#pragma once

#include "cli/cli.h"
#include "replayer/plan/options.h"

extern struct cltape_typed_settings {
    char *timeout, *repeat, *tolerance, *untyped, *programs_from, *build_options;
    char **witnesses;
    gboolean is_exact, is_strict, may_change_local_size, is_unconfined, as_json;
} cltape_typed;

// clang-format off
#define CLTAPE_COMPARISON_OPTIONS \
    {"tolerance", 0, 0, G_OPTION_ARG_STRING, &cltape_typed.tolerance, \
     "Allow such differences: 1e-4, 0.5%, 8ulp, abs=1e-6, int=1; several between commas", "LIMITS"}, \
    {"exact", 0, 0, G_OPTION_ARG_NONE, &cltape_typed.is_exact, \
     "Allow no difference, even on another driver", NULL}, \
    {"untyped-as", 0, 0, G_OPTION_ARG_STRING, &cltape_typed.untyped, \
     "Compare bytes of no known type as this one, such as float", "TYPE"}, \
    {"witness", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_typed.witnesses, \
     "Ask this target which bytes kernels leave unwritten, and what they print", "TARGET"}

#define CLTAPE_TIMEOUT_OPTION \
    {"timeout", 0, 0, G_OPTION_ARG_STRING, &cltape_typed.timeout, \
     "Call it a hang if one call takes longer (default: 300 + 10 times what it took before)", "SECONDS"}

#define CLTAPE_ADAPTATION_OPTIONS \
    {"strict", 0, 0, G_OPTION_ARG_NONE, &cltape_typed.is_strict, "Adapt nothing to the target", NULL}, \
    {"any-local-size", 0, 0, G_OPTION_ARG_NONE, &cltape_typed.may_change_local_size, \
     "Shrink work-groups that are too large, though that can change what a kernel means", NULL}, \
    {"programs-from", 0, 0, G_OPTION_ARG_FILENAME, &cltape_typed.programs_from, \
     "Rebuild foreign binaries from the sources in this trace", "TRACE"}, \
    {"build-options", 0, 0, G_OPTION_ARG_FILENAME, &cltape_typed.build_options, \
     "Add these to every build", "OPTIONS"}

#define CLTAPE_SANDBOX_OPTION \
    {"no-sandbox", 0, 0, G_OPTION_ARG_NONE, &cltape_typed.is_unconfined, \
     "Let the driver and the trace's kernels reach your files and the network", NULL}

#define CLTAPE_FALLBACK_OPTION(text) \
    {"fallback", 0, 0, G_OPTION_ARG_FILENAME, &(text), \
     "Run the kernels that quirk rules name for it on this device", "TARGET"}

#define CLTAPE_REPEAT_OPTION(help) {"repeat", 0, 0, G_OPTION_ARG_STRING, &cltape_typed.repeat, help, "N"}
#define CLTAPE_JSON_OPTION {"json", 0, 0, G_OPTION_ARG_NONE, &cltape_typed.as_json, "Print JSON", NULL}
// clang-format on

/* Fills in what those options say. A failure is bad input. */
bool cltape_settings_parse(struct cltape_replay_options *settings, struct cltape_error *error);

/* Reads an option's number, which must be above 0. `what` goes after "needs". */
bool cltape_parse_positive(const char *text, const char *option, const char *what, double *number,
                           struct cltape_error *error);

/* Those that were given and bear on a verdict, each after a space, for a command to type. Free it.
 */
char *cltape_settings_words(void);
