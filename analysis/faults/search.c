#include "analysis/faults/search.h"

struct cltape_target_search *cltape_target_search_create(struct cltape_session *session,
                                                         char **targets)
{
    struct cltape_target_search *search = g_new0(struct cltape_target_search, 1);
    search->session = session;
    search->count = g_strv_length(targets);
    search->candidates = g_new0(struct cltape_candidate, search->count);
    search->bounds[CLTAPE_BAD] = search->count - 1;
    for (size_t i = 0; i < search->count; i++) {
        /* A mistyped target is shown even if the search never gets to it. */
        struct cltape_error error;
        g_autoptr(cltape_target) target = cltape_target_parse(targets[i], &error);
        search->candidates[i].text = targets[i];
        if (!target)
            cltape_target_search_skip(search, i, error.message);
    }
    return search;
}

void cltape_target_search_destroy(struct cltape_target_search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        g_clear_pointer(&search->candidates[i].device_list, cltape_device_list_destroy);
        g_free(search->candidates[i].skipped);
    }
    g_free(search->candidates);
    g_free(search);
}

void cltape_target_search_skip(struct cltape_target_search *search, size_t index,
                               const char *reason)
{
    g_free(search->candidates[index].skipped);
    search->candidates[index].skipped = g_strdup(reason);
}

static bool is_open(struct cltape_target_search *search, size_t index)
{
    struct cltape_candidate *candidate = &search->candidates[index];
    if (!candidate->skipped && !candidate->device_list) {
        candidate->device_list =
            cltape_device_list_open(candidate->text, true, &search->session->error);
        if (!candidate->device_list && !cltape_workers_interruption())
            cltape_target_search_skip(search, index, search->session->error.message);
    }
    return candidate->device_list && !candidate->skipped;
}

bool cltape_target_search_open_bounds(struct cltape_target_search *search)
{
    size_t *first = &search->bounds[CLTAPE_GOOD], *last = &search->bounds[CLTAPE_BAD];
    while (*first < *last && !is_open(search, *first))
        ++*first;
    while (*first < *last && !is_open(search, *last))
        --*last;
    if (*first == *last)
        g_strlcpy(search->reason, "fewer than two of the targets can run the trace",
                  sizeof search->reason);
    return *first < *last;
}

struct cltape_pair cltape_target_search_pair(const struct cltape_target_search *search)
{
    return (struct cltape_pair){{search->candidates[search->bounds[CLTAPE_GOOD]].device_list,
                                 search->candidates[search->bounds[CLTAPE_BAD]].device_list}};
}

static GArray *list_untried(const struct cltape_target_search *search)
{
    GArray *untried = g_array_new(false, false, sizeof(size_t));
    size_t good = search->bounds[CLTAPE_GOOD], bad = search->bounds[CLTAPE_BAD];
    for (size_t i = MIN(good, bad) + 1; i < MAX(good, bad); i++)
        if (!search->candidates[i].skipped)
            g_array_append_val(untried, i);
    return untried;
}

static enum cltape_target_class try_target(struct cltape_target_search *search, size_t index,
                                           guint left, cltape_judge judge, void *context)
{
    cltape_session_progress(search->session, "%u to go; trying %s", left,
                            search->candidates[index].text);
    if (!is_open(search, index))
        return cltape_workers_interruption() ? CLTAPE_NOT_JUDGED : CLTAPE_LIKE_NEITHER;
    g_autofree char *reason = NULL;
    enum cltape_target_class class = judge(context, search->candidates[index].device_list, &reason);
    if (class == CLTAPE_LIKE_NEITHER)
        cltape_target_search_skip(search, index, reason);
    return class;
}

bool cltape_target_search_scan(struct cltape_target_search *search, cltape_judge judge,
                               void *context)
{
    g_autoptr(GArray) untried = list_untried(search);
    for (guint i = 0; i < untried->len && !search->has_bounds; i++) {
        size_t index = g_array_index(untried, size_t, i);
        enum cltape_target_class class =
            try_target(search, index, untried->len - i, judge, context);
        if (class == CLTAPE_NOT_JUDGED)
            return false;
        search->has_bounds = class == CLTAPE_LIKE_BAD;
        if (search->has_bounds)
            search->bounds[CLTAPE_BAD] = index;
    }
    return true;
}

bool cltape_target_search_narrow(struct cltape_target_search *search, cltape_judge judge,
                                 void *context)
{
    while (!cltape_workers_interruption()) {
        g_autoptr(GArray) untried = list_untried(search);
        if (!untried->len)
            return true;
        size_t index = g_array_index(untried, size_t, untried->len / 2);
        enum cltape_target_class class = try_target(search, index, untried->len, judge, context);
        if (class == CLTAPE_NOT_JUDGED)
            return false;
        if (class != CLTAPE_LIKE_NEITHER)
            search->bounds[class == CLTAPE_LIKE_GOOD ? CLTAPE_GOOD : CLTAPE_BAD] = index;
    }
    return false;
}
