/* The options with which `run` and `record` change what a live program does. */
#pragma once

#include "cli/cli.h"
#include "recorder/portable/profile.h"

/* The values as they were typed. */
extern struct cltape_live_flags {
    char **quirk_files;
    char *fallback, *build_options, *portable_target;
    bool is_portable;
} cltape_live_flags;

gboolean cltape_live_flags_take_portable(const char *option, const char *target, void *unused,
                                         GError **error);

// clang-format off
#define CLTAPE_PORTABLE_OPTION \
    {"portable", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, \
     G_GNUC_EXTENSION(void *) cltape_live_flags_take_portable, \
     "Show the program only what common drivers all have or, with =TARGET, what that has too", "TARGET"}

#define CLTAPE_LIVE_OPTIONS \
    {"quirks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cltape_live_flags.quirk_files, \
     "Apply the quirk rules in this file to the program", "FILE"}, \
    {"fallback", 0, 0, G_OPTION_ARG_FILENAME, &cltape_live_flags.fallback, \
     "Run the kernels that quirk rules name for it on this device", "TARGET"}, \
    {"build-options", 0, 0, G_OPTION_ARG_FILENAME, &cltape_live_flags.build_options, \
     "Add these to every build", "OPTIONS"}
// clang-format on

static inline bool cltape_live_flags_have_rules(void)
{
    return cltape_live_flags.quirk_files || cltape_live_flags.fallback ||
           cltape_live_flags.build_options;
}

/* Gives the profile of --portable, which lasts; or NULL without that option. */
bool cltape_live_flags_profile(const struct cltape_portable_profile **profile,
                               struct cltape_error *error);

/* Checks the rules, and sets the variables that make a program load the quirks layer and apply
 * them.
 */
bool cltape_live_flags_export(const char *library_folder, struct cltape_error *error);
