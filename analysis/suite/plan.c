/* Which cases a shard has, and which of them need not run again. */
#include "analysis/suite/suite.h"

#include "analysis/results/kept_cases.h"
#include "format/call/settings.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

struct found {
    char *name;
    off_t size;
};

static void clear_found(void *found)
{
    g_free(((struct found *)found)->name);
}

static bool is_trace(const FTSENT *entry)
{
    g_autofree char *name = g_ascii_strdown(entry->fts_name, -1);
    return entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
           g_str_has_suffix(name, ".cltape");
}

/* Hidden files and folders are left out, such as .git and the ._ files that macOS adds. */
static bool find_traces(const char *folder, GArray *traces, struct cltape_error *error)
{
    g_autofree char *root = g_build_filename(folder, ".", NULL);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL, NULL);
    bool is_read = walk || CLTAPE_FAIL(error, "cannot read %s: %s", folder, g_strerror(errno));
    for (FTSENT *entry; is_read && (entry = fts_read(walk));) {
        if (entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                 ((entry->fts_info == FTS_NS || entry->fts_info == FTS_SLNONE) && !is_trace(entry)))
            is_read = CLTAPE_FAIL(error, "cannot read the folder %s: %s; give a folder of traces",
                                  entry->fts_level ? entry->fts_path : folder,
                                  g_strerror(entry->fts_errno ? entry->fts_errno : ENOENT));
        else if (is_trace(entry))
            g_array_append_vals(
                traces,
                &(struct found){g_strdup(entry->fts_path + strlen(root) + 1),
                                entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0},
                1);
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
    const struct found *a = first, *b = second;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : strcmp(a->name, b->name);
}

static int compare_traces(const void *first, const void *second)
{
    return strcmp((*(struct cltape_case *const *)first)->trace,
                  (*(struct cltape_case *const *)second)->trace);
}

static void describe_devices(GString *text, const struct cltape_survey *survey)
{
    for (guint i = 0; survey && i < survey->devices->len; i++) {
        const struct cltape_device *device = survey->devices->pdata[i];
        g_autofree char *title = cltape_device_title(&device->device_info, &device->platform_info);
        g_autofree char *build = cltape_device_build(device);
        g_string_append_printf(text, "%s %s\n", title, build);
    }
}

static void describe_rules(GString *text, const GPtrArray *rules)
{
    for (guint i = 0; rules && i < rules->len; i++) {
        const GArray *settings = ((const struct cltape_rule *)rules->pdata[i])->settings;
        for (guint at = 0; at < settings->len; at++) {
            const struct cltape_setting *setting =
                &g_array_index(settings, struct cltape_setting, at);
            g_autofree char *words =
                setting->texts ? g_strjoinv(" ", setting->texts) : g_strdup("");
            g_string_append_printf(text, "%u %u %" PRIu64 " %s\n", i, setting->key, setting->number,
                                   words);
        }
    }
}

/* In any order, since shells differ in that. */
static guint hash_driver_settings(void)
{
    g_auto(GStrv) variables = g_get_environ();
    guint sum = 0;
    for (char **variable = variables; *variable; variable++)
        if (cltape_is_driver_setting(*variable) || g_str_has_prefix(*variable, "LD_LIBRARY_PATH="))
            sum += g_str_hash(*variable);
    return sum;
}

static uint64_t fingerprint_of(const char *path)
{
    struct cltape_error ignored;
    struct cltape_reader *reader = path ? cltape_reader_open(path, &ignored) : NULL;
    uint64_t fingerprint = reader ? cltape_reader_facts(reader)->fingerprint : 0;
    cltape_reader_close(reader);
    return fingerprint;
}

static void describe_trace(GString *text, const struct cltape_suite *suite, const char *trace)
{
    g_autofree char *path = g_build_filename(suite->folder, trace, NULL);
    g_string_append_printf(text, "%s %" PRIx64 "\n", trace, fingerprint_of(path));
    for (guint i = 0; i < suite->expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = suite->expectations->entries->pdata[i];
        for (int line = entry->first_line;
             line <= entry->last_line && cltape_expectation_names(entry, trace); line++)
            g_string_append(text, suite->expectations->lines[line - 1]);
    }
}

/* The part of a key that all cases share. Free it. */
static char *describe_run(const struct cltape_suite *suite)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, CLTAPE_VERSION " %s %u %u %d %x %" PRIx64 "\n", suite->settings,
                    suite->options.repeat, suite->time_limit, suite->has_fresh_caches,
                    hash_driver_settings(), fingerprint_of(suite->options.programs_from));
    describe_devices(text, suite->options.fallback);
    describe_rules(text, suite->options.rules);
    return g_string_free(text, false);
}

static void add_case(struct cltape_suite *suite, const char *run, const char *trace,
                     const struct cltape_venue *venue)
{
    struct cltape_case *item = cltape_case_create(trace, venue->target->text);
    g_autoptr(GString) text = g_string_new(run);
    g_string_append_printf(text, "%s\n", item->target);
    describe_devices(text, venue->survey);
    describe_trace(text, suite, trace);
    g_free(item->key);
    item->key = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, -1);
    g_ptr_array_add(suite->cases, item);
}

/* Dealt like cards, target by target and the largest trace first, so that the shards get alike
 * numbers and alike work. */
static void deal(struct cltape_suite *suite, const GArray *traces)
{
    g_autoptr(GChecksum) name = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree char *run = describe_run(suite);
    guint targets = suite->venues->len;
    for (guint i = 0; i < traces->len; i++) {
        const char *trace = g_array_index(traces, struct found, i).name;
        g_ptr_array_add(suite->traces, g_strdup(trace));
        for (guint at = 0; at < targets; at++) {
            const struct cltape_venue *venue = suite->venues->pdata[at];
            g_checksum_update(name, (const guchar *)trace, (gssize)strlen(trace) + 1);
            g_checksum_update(name, (const guchar *)venue->target->text,
                              (gssize)strlen(venue->target->text) + 1);
            if ((at * traces->len + i) % suite->shards == suite->shard - 1)
                add_case(suite, run, trace, venue);
        }
    }
    suite->name = g_strdup(g_checksum_get_string(name));
    g_ptr_array_sort(suite->cases, compare_traces);
}

bool cltape_suite_plan(struct cltape_suite *suite, struct cltape_error *error)
{
    suite->traces = g_ptr_array_new_with_free_func(g_free);
    suite->cases = g_ptr_array_new_with_free_func(cltape_case_destroy);
    g_autoptr(GArray) traces = g_array_new(false, false, sizeof(struct found));
    g_array_set_clear_func(traces, clear_found);
    if (!find_traces(suite->folder, traces, error))
        return false;
    g_array_sort(traces, compare_sizes);
    deal(suite, traces);
    g_autofree char **targets = g_new0(char *, suite->venues->len + 1);
    for (guint i = 0; i < suite->venues->len; i++)
        targets[i] = ((struct cltape_venue *)suite->venues->pdata[i])->target->text;
    struct cltape_suite_identity identity = {suite->name,
                                             (uint64_t)traces->len * suite->venues->len, targets};
    return !suite->database ||
           cltape_kept_cases_begin(suite->database, identity, suite->cases, suite->resumes, error);
}

void cltape_suite_release(struct cltape_suite *suite)
{
    g_clear_pointer(&suite->traces, g_ptr_array_unref);
    g_clear_pointer(&suite->cases, g_ptr_array_unref);
    g_free(suite->name);
}

const struct cltape_venue *cltape_suite_venue(const struct cltape_suite *suite,
                                              const struct cltape_case *item)
{
    const struct cltape_venue *const *venue = (const void *)suite->venues->pdata;
    while (strcmp((*venue)->target->text, item->target) != 0)
        venue++;
    return *venue;
}

const struct cltape_device *cltape_suite_device(const struct cltape_suite *suite,
                                                const struct cltape_case *item)
{
    const GPtrArray *devices = cltape_suite_venue(suite, item)->survey->devices;
    for (guint i = 0; i < devices->len; i++) {
        const struct cltape_device *device = devices->pdata[i];
        g_autofree char *title = cltape_device_title(&device->device_info, &device->platform_info);
        if (device->is_selected && strcmp(title, item->device) == 0)
            return device;
    }
    return NULL;
}
