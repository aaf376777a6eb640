#include "cli/live_options.h"

#include "cli/system.h"
#include "format/call/settings.h"
#include "live/variables.h"
#include "quirks/rules.h"
#include "recorder/os/os.h"

struct cltape_live_flags cltape_live_flags;

gboolean cltape_live_flags_take_portable(G_GNUC_UNUSED const char *option, const char *target,
                                         G_GNUC_UNUSED void *unused, G_GNUC_UNUSED GError **error)
{
    g_free(cltape_live_flags.portable_target);
    cltape_live_flags.portable_target = g_strdup(target);
    return cltape_live_flags.is_portable = true;
}

bool cltape_live_flags_profile(const struct cltape_portable_profile **profile,
                               struct cltape_error *error)
{
    static struct cltape_portable_profile own;
    *profile = cltape_live_flags.is_portable ? &own : NULL;
    if (cltape_live_flags.portable_target)
        return cltape_system_target_profile(cltape_live_flags.portable_target, &own, error);
    cltape_profile_init(&own, NULL, 0);
    return true;
}

/* Each of the program's processes reads the files anew, perhaps from another folder. */
static bool export_files(GPtrArray *rules, struct cltape_error *error)
{
    g_autoptr(GString) list = g_string_new(g_getenv(CLTAPE_QUIRKS_VARIABLE));
    for (char **path = cltape_live_flags.quirk_files; path && *path; path++) {
        g_autofree char *folder = g_get_current_dir();
        g_autofree char *whole =
            g_path_is_absolute(*path) ? g_strdup(*path) : g_build_filename(folder, *path, NULL);
        if (!cltape_rules_read(rules, *path, false, error))
            return false;
        if (!g_file_test(whole, G_FILE_TEST_IS_REGULAR) || strstr(whole, CLTAPE_LIST_SEPARATOR))
            return CLTAPE_FAIL(error,
                               "the program cannot be given the rules in %s; save them in a file "
                               "with no '" CLTAPE_LIST_SEPARATOR "' in its path",
                               whole);
        g_string_append_printf(list, "%s%s", list->len ? CLTAPE_LIST_SEPARATOR : "", whole);
    }
    return !list->len || g_setenv(CLTAPE_QUIRKS_VARIABLE, list->str, true);
}

static bool export_build_options(GPtrArray *rules, struct cltape_error *error)
{
    const char *options = cltape_live_flags.build_options;
    if (!options || !options[strspn(options, " ")])
        return true;
    struct cltape_error cause;
    struct cltape_rule *rule = cltape_options_rule_create(options, &cause);
    if (!rule)
        return CLTAPE_FAIL(error, "--build-options cannot be used: %s", cause.message);
    g_ptr_array_add(rules, rule);
    return g_setenv(CLTAPE_BUILD_OPTIONS_VARIABLE, options, true);
}

static bool export_fallback(const GPtrArray *rules, struct cltape_error *error)
{
    uint64_t keys = 0;
    for (guint i = 0; i < rules->len; i++)
        keys |= ((const struct cltape_rule *)rules->pdata[i])->keys;
    if (cltape_live_flags.fallback && !(keys & CLTAPE_KEY_BIT(fallback)))
        cltape_say("warning: no rule of yours has 'fallback = yes', so no kernel moves to %s",
                   cltape_live_flags.fallback);
    return !cltape_live_flags.fallback ||
           cltape_system_name_fallback(cltape_live_flags.fallback, error);
}

bool cltape_live_flags_export(const char *library_folder, struct cltape_error *error)
{
    g_autoptr(GPtrArray) rules = cltape_rules_create();
    g_unsetenv(CLTAPE_NO_QUIRKS_VARIABLE);
    return export_files(rules, error) && export_build_options(rules, error) &&
           export_fallback(rules, error) && cltape_name_quirks_layer(library_folder, error);
}
