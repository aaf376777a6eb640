#include "cli/hunting.h"

#include "analysis/text/text.h"

char *cltape_role_texts[CLTAPE_ROLE_COUNT], **cltape_ignored_kernels;

int cltape_run_hunt(cltape_hunter hunter, char **operands)
{
    struct cltape_hunt hunt = {.roles = {"good", "bad"}, .show_progress = cltape_show_progress};
    g_autoptr(GPtrArray) rules = cltape_settings_parse(&hunt.options, &hunt.error)
                                     ? cltape_quirks_load(cltape_wants_shipped_quirks, &hunt.error)
                                     : NULL;
    g_autoptr(cltape_outline) outline =
        rules ? cltape_outline_create(operands[0], &hunt.error) : NULL;
    if (!outline)
        return cltape_refuse(&hunt.error);
    g_autoptr(GHashTable) ignored = hunt.ignored = g_hash_table_new(NULL, NULL);
    for (char **name = cltape_ignored_kernels; name && *name; name++)
        g_hash_table_insert(ignored, (void *)g_intern_string(*name), "--ignore-kernel names it");
    hunt.outline = outline;
    hunt.options.rules = rules;
    hunt.repeat = hunt.options.repeat;
    hunt.options.repeat = 1;
    if (!outline->facts.complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, outline->path);

    cltape_workers_survive_interruption();
    int status = hunter(&hunt, operands);
    if (!cltape_workers_interruption())
        return status == CLTAPE_HUNT_FAILED ? cltape_refuse(&hunt.error) : status;
    cltape_say("interrupted");
    return CLTAPE_EXIT_BY_SIGNAL + cltape_workers_interruption();
}

int cltape_with_pair(struct cltape_hunt *hunt, cltape_pair_hunter hunter)
{
    if (!cltape_role_texts[CLTAPE_GOOD] || !cltape_role_texts[CLTAPE_BAD]) {
        cltape_error_set(&hunt->error, "name both targets, as in --good pocl.icd --bad gpu");
        return CLTAPE_HUNT_FAILED;
    }
    g_autoptr(cltape_venue) good =
        cltape_venue_open(cltape_role_texts[CLTAPE_GOOD], true, &hunt->error);
    g_autoptr(cltape_venue) bad =
        good ? cltape_venue_open(cltape_role_texts[CLTAPE_BAD], true, &hunt->error) : NULL;
    return bad ? hunter(hunt, (struct cltape_pair){{good, bad}}) : CLTAPE_HUNT_FAILED;
}
