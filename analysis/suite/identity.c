/* Hashes everything that the result of a case depends on. `--resume` skips a case whose key is
 * unchanged, and `merge` joins only cases whose origins agree. */
#include "analysis/suite/suite.h"

#include "common/text.h"
#include "format/call/driver_build.h"
#include "format/call/settings.h"
#include "replayer/targets/environment.h"
#include "replayer/targets/hashes.h"

#include <inttypes.h>
#include <string.h>

/* Settings that only choose a cache or a GPU do not count, since a scheduler sets them for each
 * job. */
static bool can_change_results(const char *setting, const struct cltape_device_list *device_list)
{
    for (guint i = 0; i < device_list->devices->len; i++) {
        const struct cltape_device *device = device_list->devices->pdata[i];
        if (device->is_selected &&
            cltape_setting_can_change_results(
                setting, cltape_info_text(&device->platform_info, CL_PLATFORM_NAME)))
            return true;
    }
    return false;
}

static void add_settings(GString *origin, const struct cltape_device_list *device_list)
{
    g_auto(GStrv) settings = device_list ? cltape_environment_settings(device_list->target) : NULL;
    for (char **setting = settings; setting && *setting; setting++) {
        g_autofree char *name =
            g_strdup_printf("value of %.*s", (int)strcspn(*setting, "=\n"), *setting);
        if (can_change_results(*setting, device_list))
            cltape_origin_add(origin, name, *setting);
    }
}

static void describe_devices(GString *text, const struct cltape_device_list *device_list)
{
    for (guint i = 0; device_list && i < device_list->devices->len; i++) {
        const struct cltape_device *device = device_list->devices->pdata[i];
        g_autofree char *title = cltape_device_title(&device->device_info, &device->platform_info);
        g_string_append_printf(
            text, "%s %" PRIx64 " %" PRIu64 "\n", title, device->build,
            cltape_info_number(&device->platform_info, CLTAPE_PLATFORM_STACK_LIMIT));
    }
    add_settings(text, device_list);
}

/* The text is the same on all machines with the same driver, whatever the number and the model of
 * their devices. */
static void describe_drivers(GString *text, const struct cltape_device_list *device_list)
{
    g_autoptr(GPtrArray) drivers = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; device_list && i < device_list->devices->len; i++) {
        const struct cltape_device *device = device_list->devices->pdata[i];
        const char *version = cltape_info_text(&device->device_info, CL_DRIVER_VERSION);
        if (device->is_selected)
            g_ptr_array_add(drivers, g_strdup_printf("%s %" PRIx64 "\n", version, device->build));
    }
    g_ptr_array_sort(drivers, cltape_compare_texts);
    for (guint i = 0; i < drivers->len; i++)
        if (!i || !g_str_equal(drivers->pdata[i], drivers->pdata[i - 1]))
            g_string_append(text, drivers->pdata[i]);
}

static void describe_rules(GString *text, const GPtrArray *rules)
{
    for (guint i = 0; rules && i < rules->len; i++) {
        const GArray *settings = ((const struct cltape_rule *)rules->pdata[i])->settings;
        for (guint at = 0; at < settings->len; at++) {
            const struct cltape_setting *setting =
                &g_array_index(settings, struct cltape_setting, at);
            g_autofree char *words =
                setting->texts ? g_strjoinv("\n", setting->texts) : g_strdup("");
            g_string_append_printf(text, "%u %u %" PRIu64 " %s\n", i, setting->key, setting->number,
                                   words);
        }
    }
}

static uint64_t fingerprint_of(const char *path)
{
    struct cltape_error ignored;
    struct cltape_reader *reader = path ? cltape_reader_open(path, &ignored) : NULL;
    uint64_t fingerprint = reader ? cltape_reader_facts(reader)->fingerprint : 0;
    cltape_reader_close(reader);
    return fingerprint;
}

static void describe_options(GString *text, const struct cltape_suite *suite)
{
    g_string_append_printf(text, "%s %u %" PRIx64 "\n", suite->settings, suite->options.repeat,
                           fingerprint_of(suite->options.programs_from));
    if (suite->sources)
        g_string_append_printf(text, "%s\n", suite->sources->fingerprint);
    describe_rules(text, suite->options.rules);
}

static void describe_trace(GString *text, const struct cltape_suite *suite, const char *trace)
{
    g_autofree char *path = g_build_filename(suite->folder, trace, NULL);
    g_string_append_printf(text, "%s %" PRIx64 "\n", trace, fingerprint_of(path));
}

/* Appends the entries that name a trace, or all entries for NULL. */
static void describe_expectations(GString *text, const struct cltape_suite *suite,
                                  const char *trace)
{
    for (guint i = 0; i < suite->expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = suite->expectations->entries->pdata[i];
        if (trace && !cltape_expectation_names(entry, trace))
            continue;
        for (int line = entry->first_line; line <= entry->last_line; line++)
            g_string_append_printf(text, "%s\n", suite->expectations->lines[line - 1]);
    }
}

/* A witness that cannot be opened is reported by the first replay that needs it. */
static void describe_witnesses(GString *text, char *const *witnesses)
{
    for (; witnesses && *witnesses; witnesses++) {
        struct cltape_error ignored;
        g_autoptr(cltape_device_list) witness =
            cltape_device_list_open(*witnesses, false, &ignored);
        describe_devices(text, witness);
    }
}

static void describe_headers(GString *text, const struct cltape_suite *suite,
                             const struct cltape_device_list *device_list)
{
    if (device_list)
        g_string_append_printf(text, "%" PRIx64 "\n",
                               cltape_user_headers_hash(suite->options.build_options,
                                                        suite->options.rules, device_list->target));
}

/* Returns the part of a key that all cases share. Free it. */
static char *begin_key(const struct cltape_suite *suite)
{
    static const char *const loader_variables[] = {"LD_LIBRARY_PATH", "LD_PRELOAD",
                                                   "OPENCL_LAYERS"};
    GString *text = g_string_new(NULL);
    g_string_printf(text, CLTAPE_VERSION " %u %d\n", suite->time_limit, suite->has_fresh_caches);
    for (size_t i = 0; i < G_N_ELEMENTS(loader_variables); i++) {
        const char *value = g_getenv(loader_variables[i]);
        g_string_append_printf(text, "%s\n", value ? value : "");
    }
    describe_options(text, suite);
    describe_devices(text, suite->options.fallback);
    describe_headers(text, suite, suite->options.fallback);
    describe_witnesses(text, suite->options.witnesses);
    return g_string_free(text, false);
}

static void set_key(const struct cltape_suite *suite, const char *start, struct cltape_case *item)
{
    g_autoptr(GString) text = g_string_new(start);
    g_string_append_printf(text, "%s\n", item->target);
    describe_devices(text, cltape_suite_target(suite, item));
    describe_trace(text, suite, item->trace);
    describe_expectations(text, suite, item->trace);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text->str, -1);
    item->key = cltape_case_text(hash);
}

/* Returns the part of an origin that all targets share. Free it. With --update the shards change
 * each other's expectations, so those are left out. */
static char *begin_origin(const struct cltape_suite *suite)
{
    GString *origin = g_string_new(NULL);
    g_autoptr(GString) traces = g_string_new(NULL);
    g_autoptr(GString) options = g_string_new(NULL);
    g_autoptr(GString) expectations = g_string_new(NULL);
    g_autofree char *shards = g_strdup_printf("%u", suite->shards);
    for (guint i = 0; i < suite->traces->len; i++)
        describe_trace(traces, suite, suite->traces->pdata[i]);
    describe_options(options, suite);
    if (!suite->updates)
        describe_expectations(expectations, suite, NULL);

    cltape_origin_add(origin, CLTAPE_ORIGIN_RUN, suite->run_name);
    cltape_origin_add(origin, CLTAPE_ORIGIN_TRACES, traces->str);
    cltape_origin_add(origin, CLTAPE_ORIGIN_SHARDS, suite->shards > 1 ? shards : NULL);
    cltape_origin_add(origin, "version of cltape", CLTAPE_VERSION);
    cltape_origin_add(origin, "options or quirk rules", options->str);
    cltape_origin_add(origin, "expectations", expectations->str);
    return g_string_free(origin, false);
}

static char *origin_on(const struct cltape_suite *suite, const char *start,
                       const struct cltape_device_list *device_list)
{
    GString *origin = g_string_new(start);
    g_autoptr(GString) drivers = g_string_new(NULL);
    describe_drivers(drivers, device_list);
    describe_drivers(drivers, suite->options.fallback);
    cltape_origin_add(origin, "driver build", drivers->str);
    add_settings(origin, device_list);
    add_settings(origin, suite->options.fallback);
    return g_string_free(origin, false);
}

char **cltape_suite_identify(struct cltape_suite *suite)
{
    g_autofree char *key = begin_key(suite);
    g_autofree char *origin = begin_origin(suite);
    char **origins = g_new0(char *, suite->targets->len + 1);
    for (guint at = 0; at < suite->targets->len; at++) {
        struct cltape_device_list *device_list = suite->targets->pdata[at];
        origins[at] = origin_on(suite, origin, device_list);
        g_autoptr(GString) start = g_string_new(key);
        describe_headers(start, suite, device_list);
        for (guint i = 0; i < suite->cases->len; i++) {
            struct cltape_case *item = suite->cases->pdata[i];
            if (cltape_suite_target(suite, item) != device_list)
                continue;
            set_key(suite, start->str, item);
            item->origin = cltape_case_text(origins[at]);
        }
    }
    return origins;
}
