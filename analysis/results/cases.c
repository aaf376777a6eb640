#include "analysis/results/cases.h"

#include <string.h>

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

bool cltape_case_outcome_is_result(enum cltape_case_outcome outcome)
{
    return outcome != CLTAPE_CASE_PENDING && outcome != CLTAPE_CASE_ERROR &&
           outcome != CLTAPE_CASE_NO_DEVICE;
}

#define TEXTS(item)                                                                       \
    {                                                                                     \
        &(item)->trace, &(item)->target, &(item)->key, &(item)->origin, &(item)->verdict, \
            &(item)->device, &(item)->message, &(item)->symptoms, &(item)->left_out,      \
            &(item)->notes, &(item)->reason, &(item)->report                              \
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
    g_clear_pointer(&item->repeats, g_ptr_array_unref);
    g_free(item);
}

void cltape_case_set(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value ? value : "");
}

char **cltape_split_lines(const char *text)
{
    g_auto(GStrv) all = g_strsplit(text, "\n", 0);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (char **line = all; *line; line++)
        if (**line)
            g_strv_builder_add(lines, *line);
    return g_strv_builder_end(lines);
}

enum cltape_verdict cltape_case_verdict(const struct cltape_case *item)
{
    enum cltape_verdict verdict = CLTAPE_VERDICT_COUNT - 1;
    while (verdict && !g_str_equal(cltape_verdict_name(verdict), item->verdict))
        verdict--;
    return verdict;
}

const char *cltape_case_target_name(const struct cltape_case *item)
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
        return g_strdup_printf("it matches, which is not expected (%s); --update takes that back",
                               item->reason);
    if (item->outcome == CLTAPE_CASE_NO_DEVICE)
        return g_strdup(item->message);
    GString *text = g_string_new(item->outcome == CLTAPE_CASE_UNSUPPORTED ? "" : item->verdict);
    g_string_append_printf(text, "%s%s", text->len && *item->message ? ": " : "", item->message);
    enum cltape_verdict verdict = cltape_case_verdict(item);
    bool is_failure = item->outcome == CLTAPE_CASE_FAIL;
    if (*item->reason && !strstr(item->reason, item->message) && item->outcome != CLTAPE_CASE_PASS)
        g_string_append_printf(text,
                               is_failure ? " (not what the expectations name: %s)"
                                          : " (the expectations say: %s)",
                               item->reason);
    else if (is_failure &&
             (verdict == CLTAPE_VERDICT_MATCH || verdict == CLTAPE_VERDICT_UNSUPPORTED))
        g_string_append(text, " (if that is as it should be, --update makes it expected)");
    return g_string_free(text, false);
}

static void put_labelled(GString *out, const char *label, const char *text)
{
    g_auto(GStrv) lines = cltape_split_lines(text);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "%s: %s\n", label, *line);
}

char *cltape_case_details(const struct cltape_case *item)
{
    GString *details = g_string_new(NULL);
    put_labelled(details, "left out", item->left_out);
    if (item->outcome == CLTAPE_CASE_FAIL)
        put_labelled(details, "symptom", item->symptoms);
    if (item->outcome == CLTAPE_CASE_FAIL && cltape_case_verdict(item) != CLTAPE_VERDICT_MATCH)
        put_labelled(details, "note", item->notes);
    return g_string_free(details, false);
}
