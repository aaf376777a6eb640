#include "analysis/suite/cases.h"

static const struct {
    const char *name;
    bool is_bad;
} outcomes[CLTAPE_CASE_OUTCOME_COUNT] = {[CLTAPE_CASE_PENDING] = {"not-run", true},
#define OUTCOME(identifier, name, is_bad) [CLTAPE_CASE_##identifier] = {name, is_bad},
                                         CLTAPE_CASE_OUTCOMES(OUTCOME)
#undef OUTCOME
};

const char *cltape_case_outcome_name(enum cltape_case_outcome outcome)
{
    return outcomes[outcome].name;
}

bool cltape_case_outcome_is_bad(enum cltape_case_outcome outcome)
{
    return outcomes[outcome].is_bad;
}

#define TEXTS(item)                                                                       \
    {                                                                                     \
        &(item)->trace, &(item)->target, &(item)->key, &(item)->verdict, &(item)->device, \
            &(item)->message, &(item)->reason, &(item)->report                            \
    }

struct cltape_case *cltape_case_create(const char *trace, const char *target)
{
    struct cltape_case *item = g_new0(struct cltape_case, 1);
    char **texts[] = TEXTS(item);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cltape_case_set(texts[i], NULL);
    cltape_case_set(&item->trace, trace);
    cltape_case_set(&item->target, target);
    return item;
}

void cltape_case_destroy(void *data)
{
    struct cltape_case *item = data;
    char **texts[] = TEXTS(item);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(*texts[i]);
    g_free(item);
}

void cltape_case_set(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value ? value : "");
}

const char *cltape_case_place(const struct cltape_case *item)
{
    return *item->target ? item->target : *item->device ? item->device : "no device";
}

char *cltape_case_describe(const struct cltape_case *item)
{
    if (item->outcome == CLTAPE_CASE_PENDING)
        return g_strdup("the run ended before it");
    if (item->outcome == CLTAPE_CASE_SKIP)
        return g_strdup(item->reason);
    if (item->outcome == CLTAPE_CASE_UNEXPECTED_PASS)
        return g_strdup_printf("it matches, but is expected to fail (%s); --update takes that back",
                               item->reason);
    if (item->outcome == CLTAPE_CASE_NO_DEVICE)
        return g_strdup(item->message);
    GString *text = g_string_new(item->outcome == CLTAPE_CASE_UNSUPPORTED ? "" : item->verdict);
    g_string_append_printf(text, "%s%s", text->len && *item->message ? ": " : "", item->message);
    if (*item->reason && !g_str_equal(item->reason, item->message) &&
        item->outcome != CLTAPE_CASE_PASS)
        g_string_append_printf(text, " (the expectations say: %s)", item->reason);
    return g_string_free(text, false);
}
