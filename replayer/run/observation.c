#include "replayer/run/observation.h"

#include "replayer/compare/picture.h"

#include <inttypes.h>
#include <sys/stat.h>

struct cltape_run *cltape_observe_start(struct cltape_replay_setup setup, struct cltape_task task,
                                        struct cltape_error *error)
{
    if (!task.fill && task.observer != CLTAPE_OBSERVE_PROFILE)
        task.fill = CLTAPE_FILL_ZERO;
    g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, error);
    return plan ? cltape_run_start(plan, &task, error) : NULL;
}

struct cltape_run *cltape_observe(struct cltape_replay_setup setup, struct cltape_task task,
                                  struct cltape_error *error)
{
    g_autoptr(cltape_run) run = cltape_observe_start(setup, task, error);
    return run && cltape_run_finish(run, error) ? g_steal_pointer(&run) : NULL;
}

GBytes *cltape_run_entry(const struct cltape_run *run, enum cltape_log_kind kind, uint64_t key)
{
    return run ? cltape_log_find(run->log, kind, key) : NULL;
}

GHashTable *cltape_run_contents(struct cltape_run *run)
{
    if (run->contents)
        return run->contents;
    run->contents = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < cltape_log_count(run->log, CLTAPE_LOG_CONTENTS); i++) {
        struct cltape_log_entry entry = cltape_log_at(run->log, CLTAPE_LOG_CONTENTS, i);
        g_hash_table_insert(run->contents, cltape_pointer(entry.key), entry.bytes);
    }
    return run->contents;
}

struct cltape_outcome cltape_run_outcome(const struct cltape_run *run, enum cltape_log_kind kind,
                                         uint64_t key)
{
    struct cltape_outcome outcome;
    if (!cltape_log_copy(run->log, kind, key, &outcome, sizeof outcome))
        return (struct cltape_outcome){.verdict = CLTAPE_VERDICT_MATCH};
    outcome.verdict = CLTAPE_VERDICT_MISMATCH;
    outcome.doubt[sizeof outcome.doubt - 1] = '\0';
    cltape_difference_sanitise(&outcome.difference);
    return outcome;
}

GArray *cltape_profile_take(struct cltape_replay_setup setup, char **obstacle,
                            struct cltape_error *error)
{
    g_autoptr(cltape_run) run =
        cltape_observe(setup, (struct cltape_task){.observer = CLTAPE_OBSERVE_PROFILE}, error);
    if (!run)
        return NULL;
    GArray *profile = g_array_new(false, false, sizeof(struct cltape_kernel_time));
    *obstacle = run->findings.verdict == CLTAPE_VERDICT_MATCH
                    ? NULL
                    : cltape_findings_explain(&run->findings);
    struct cltape_kernel_time time;
    while (!*obstacle &&
           cltape_log_copy(run->log, CLTAPE_LOG_KERNEL_TIME, profile->len, &time, sizeof time)) {
        time.kernel[sizeof time.kernel - 1] = '\0';
        g_array_append_val(profile, time);
    }
    return profile;
}

struct dumper {
    const char *folder;
    struct cltape_remarks *notes;
    struct cltape_error *error;
};

static bool write_file(const struct dumper *dumper, const char *stem, const char *extension,
                       const void *bytes, size_t size)
{
    g_autofree char *path = g_strconcat(dumper->folder, "/", stem, extension, NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                    S_IRUSR | S_IWUSR, &failure) ||
           CLTAPE_FAIL(dumper->error, "%s; choose another folder for --dump-outputs",
                       failure->message);
}

static bool write_version(const struct dumper *dumper, const struct cltape_output_copy *copy,
                          const char *stem, const uint8_t *bytes)
{
    const struct cltape_memory *image = &copy->label.memory;
    if (!write_file(dumper, stem, ".bin", bytes, copy->size))
        return false;
    if (!image->element_size)
        return true;
    uint64_t width = cltape_picture_width(image, &copy->label.layout);
    struct cltape_picture picture = {image, width, copy->size / image->element_size / MAX(width, 1),
                                     bytes};
    g_autoptr(GBytes) png = cltape_picture_encode(&picture);
    if (png)
        return write_file(dumper, stem, ".png", g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    cltape_remarks_add(dumper->notes,
                       "%s.bin has no PNG file, since the image is too large for one", stem);
    return true;
}

static bool write_output(const struct dumper *dumper, size_t number, GBytes *entry)
{
    struct cltape_output_copy copy;
    if (!cltape_output_copy_parse(entry, &copy)) {
        cltape_remarks_add(dumper->notes, "output %zu has no dump, since the driver damaged it",
                           number);
        return true;
    }
    struct cltape_label object = cltape_object_label(copy.label.object);
    g_autofree char *stem =
        g_strdup_printf("%04zu-call%" PRIu64 "-%s", number, copy.label.call,
                        copy.label.object ? g_strdelimit(object.text, "#", '-') : "copy");
    g_autofree char *recorded_stem = g_strconcat(stem, ".recorded", NULL);
    return write_version(dumper, &copy, stem, copy.actual) &&
           (!copy.expected || write_version(dumper, &copy, recorded_stem, copy.expected));
}

bool cltape_dumps_write(const struct cltape_log *log, const char *folder,
                        struct cltape_remarks *notes, struct cltape_error *error)
{
    struct dumper dumper = {folder, notes, error};
    for (size_t i = 0; i < cltape_log_count(log, CLTAPE_LOG_DUMP); i++)
        if (!write_output(&dumper, i + 1, cltape_log_at(log, CLTAPE_LOG_DUMP, i).bytes))
            return false;
    return true;
}
