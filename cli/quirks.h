/* Quirk rules, for the commands that read or show them. */
#pragma once

#include "cli/cli.h"
#include "quirks/quirks.h"

extern char **cltape_quirk_files;
extern gboolean cltape_wants_no_quirks, cltape_wants_shipped_quirks;

// clang-format off
#define CLTAPE_QUIRK_OPTIONS \
    {"quirks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_quirk_files, "Add the quirk rules in this file", "FILE"}, \
    {"no-quirks", 0, 0, G_OPTION_ARG_NONE, &cltape_wants_no_quirks, "Use no quirk rule at all", NULL}

/* For the commands that look for a driver's faults, which rules would hide. */
#define CLTAPE_OPT_IN_QUIRK_OPTIONS \
    {"quirks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_quirk_files, "Use the quirk rules in this file", "FILE"}, \
    {"with-quirks", 0, 0, G_OPTION_ARG_NONE, &cltape_wants_shipped_quirks, "Use the shipped quirk rules", NULL}, \
    {"no-quirks", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &cltape_wants_no_quirks, NULL, NULL}
// clang-format on

/* The shipped rules and the user's, as those options say. A failure is bad input. */
GPtrArray *cltape_quirks_load(bool has_shipped, struct cltape_error *error);

json_t *cltape_quirks_json(const GPtrArray *rules);
