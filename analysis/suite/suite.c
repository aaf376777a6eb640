/* Finds the cases of a shard, and says what is amiss with the expectations for them. */
#include "analysis/suite/suite.h"

#include "analysis/results/stored_cases.h"
#include "format/base/linux/destination.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

struct trace_file {
    const char *name; /* interned */
    off_t size;
};

static bool is_trace(const FTSENT *entry)
{
    g_autofree char *name = g_ascii_strdown(entry->fts_name, -1);
    return entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
           g_str_has_suffix(name, ".cltape");
}

/* Notes a file that may have been meant as the expectations. One that lies beside the real file is
 * left alone, since it is probably a backup or meant for another machine. */
static void note_lookalike(struct cltape_suite *suite, const FTSENT *entry, const char *name)
{
    bool has_own = g_file_test(suite->expectations->path, G_FILE_TEST_EXISTS);
    if (entry->fts_info == FTS_F && cltape_expectations_resemble(entry->fts_name) &&
        !(has_own && entry->fts_level == 1) &&
        !cltape_is_same_file(entry->fts_accpath, suite->expectations->path))
        g_ptr_array_add(suite->unread, g_build_filename(suite->folder, name, NULL));
}

/* Hidden files and folders are left out, such as .git and the ._ files that macOS adds. */
static bool find_traces(struct cltape_suite *suite, GArray *traces, struct cltape_error *error)
{
    const char *folder = suite->folder;
    g_autofree char *root = g_build_filename(folder, ".", NULL);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL, NULL);
    bool is_read = walk || CLTAPE_FAIL(error, "cannot read %s: %s", folder, g_strerror(errno));
    for (FTSENT *entry; is_read && (entry = fts_read(walk));) {
        const char *name = entry->fts_path + strlen(root) + (entry->fts_level > 0);
        struct trace_file file = {g_intern_string(name),
                                  entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0};
        if (!is_trace(entry))
            note_lookalike(suite, entry, name);
        if (entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                 ((entry->fts_info == FTS_NS || entry->fts_info == FTS_SLNONE) && !is_trace(entry)))
            is_read = CLTAPE_FAIL(error, "cannot read the folder %s: %s; give a folder of traces",
                                  entry->fts_level ? entry->fts_path : folder,
                                  g_strerror(entry->fts_errno ? entry->fts_errno : ENOENT));
        else if (is_trace(entry))
            g_array_append_val(traces, file);
    }
    if (walk)
        fts_close(walk);
    return is_read &&
           (traces->len ||
            CLTAPE_FAIL(error, "there is no .cltape file in or below %s; give a folder of traces",
                        folder));
}

static int compare_sizes(const void *first, const void *second)
{
    const struct trace_file *a = first, *b = second;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : strcmp(a->name, b->name);
}

static int compare_traces(const void *first, const void *second)
{
    return strcmp((*(struct cltape_case *const *)first)->trace,
                  (*(struct cltape_case *const *)second)->trace);
}

/* Cases go to the shards in turn, target by target and the largest trace first, so that the shards
 * get about the same number of cases and the same work. The suite's name, which all its shards
 * share, is hashed from all the cases. */
static void choose_cases(struct cltape_suite *suite, const GArray *traces, GChecksum *name)
{
    guint targets = suite->targets->len;
    for (guint i = 0; i < traces->len; i++) {
        const char *trace = g_array_index(traces, struct trace_file, i).name;
        g_ptr_array_add(suite->traces, (void *)trace);
        for (guint at = 0; at < targets; at++) {
            struct cltape_device_list *device_list = suite->targets->pdata[at];
            g_checksum_update(name, (const guchar *)trace, (gssize)strlen(trace) + 1);
            g_checksum_update(name, (const guchar *)device_list->target->text,
                              (gssize)strlen(device_list->target->text) + 1);
            if ((at * traces->len + i) % suite->shards == suite->shard - 1)
                g_ptr_array_add(suite->cases, cltape_case_create(trace, device_list->target->text));
        }
    }
    g_ptr_array_sort(suite->cases, compare_traces);
}

bool cltape_suite_find_cases(struct cltape_suite *suite, struct cltape_error *error)
{
    suite->traces = g_ptr_array_new();
    suite->cases = g_ptr_array_new_with_free_func(cltape_case_destroy);
    suite->unread = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) traces = g_array_new(false, false, sizeof(struct trace_file));
    if (!find_traces(suite, traces, error))
        return false;
    g_array_sort(traces, compare_sizes);
    g_autoptr(GChecksum) name = g_checksum_new(G_CHECKSUM_SHA1);
    choose_cases(suite, traces, name);
    if (!suite->database)
        return true;
    g_auto(GStrv) origins = cltape_suite_identify(suite);
    g_autofree char **targets = g_new0(char *, suite->targets->len + 1);
    for (guint i = 0; i < suite->targets->len; i++)
        targets[i] = ((struct cltape_device_list *)suite->targets->pdata[i])->target->text;
    struct cltape_suite_identity identity = {
        g_checksum_get_string(name), (uint64_t)traces->len * suite->targets->len, targets, origins};
    return cltape_stored_cases_begin(suite->database, identity, suite->cases, suite->resumes,
                                     error);
}

void cltape_suite_release(struct cltape_suite *suite)
{
    g_clear_pointer(&suite->traces, g_ptr_array_unref);
    g_clear_pointer(&suite->cases, g_ptr_array_unref);
    g_clear_pointer(&suite->unread, g_ptr_array_unref);
}

struct cltape_device_list *cltape_suite_target(const struct cltape_suite *suite,
                                               const struct cltape_case *item)
{
    struct cltape_device_list *const *device_list = (const void *)suite->targets->pdata;
    while (strcmp((*device_list)->target->text, item->target) != 0)
        device_list++;
    return *device_list;
}

const struct cltape_device *cltape_suite_device(const struct cltape_suite *suite,
                                                const struct cltape_case *item)
{
    const GPtrArray *devices = cltape_suite_target(suite, item)->devices;
    for (guint i = 0; i < devices->len; i++) {
        const struct cltape_device *device = devices->pdata[i];
        g_autofree char *title = cltape_device_title(&device->device_info, &device->platform_info);
        if (device->is_selected && strcmp(title, item->device) == 0)
            return device;
    }
    return NULL;
}

void cltape_suite_warn_of_unused(const struct cltape_suite *suite)
{
    for (guint i = 0; !suite->names_expectations && i < suite->unread->len; i++)
        suite->say(
            "warning: %s is not read; put its entries into %s, or name it with --expectations",
            (const char *)suite->unread->pdata[i], suite->expectations->path);
    for (guint i = 0; i < suite->expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = suite->expectations->entries->pdata[i];
        guint at = 0;
        while (at < suite->traces->len &&
               !cltape_expectation_names(entry, suite->traces->pdata[at]))
            at++;
        if (at == suite->traces->len)
            suite->say("warning: %s:%d: [%s] names no trace in %s", suite->expectations->path,
                       entry->first_line, entry->pattern, suite->folder);
    }
}

/* Returns the first case of the entry's traces that failed without any expectation. Returns NULL if
 * the entry applies to some case. */
static const struct cltape_case *find_missed_case(const struct cltape_suite *suite,
                                                  const struct cltape_expectation_entry *entry)
{
    const struct cltape_case *missed = NULL;
    for (guint i = 0; i < suite->cases->len; i++) {
        const struct cltape_case *item = suite->cases->pdata[i];
        if (cltape_expectation_applies(entry, item, cltape_suite_device(suite, item)))
            return NULL;
        if (!missed && item->outcome == CLTAPE_CASE_FAIL && !*item->reason &&
            cltape_expectation_names(entry, item->trace))
            missed = item;
    }
    return missed;
}

void cltape_suite_explain_unapplied(const struct cltape_suite *suite)
{
    for (guint i = 0; i < suite->expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = suite->expectations->entries->pdata[i];
        const struct cltape_case *item = find_missed_case(suite, entry);
        if (!item)
            continue;
        g_autofree char *why =
            cltape_expectation_explain_mismatch(entry, item, cltape_suite_device(suite, item));
        suite->say("%s:%d: [%s] does not apply to %s: %s", suite->expectations->path,
                   entry->first_line, entry->pattern, item->trace, why);
    }
}
