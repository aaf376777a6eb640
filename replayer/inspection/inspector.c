#include "replayer/inspection/inspector.h"

#include "common/installation.h"
#include "common/output.h"
#include "model/programs/inspector_request.h"
#include "replayer/inspection/subprocess.h"
#include "replayer/sandbox/cache_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_CACHE ((uint64_t)256 << 20)
#define POLL_SECONDS 0.005
#define OR_STORE ", or add facts to the trace on another machine with 'cltape repack --facts'"

enum tool {
    INSPECTOR,
    CLANG,
    LLVM_SPIRV,
    TOOL_COUNT
};

struct invocation {
    GBytes *request;
    char *tools[TOOL_COUNT]; /* the paths of those that it needs; NULL for the others */
};

/* One run of the inspector serves all the jobs that ask the same. */
struct inspector_run {
    struct invocation invocation;
    char *cache_path;
    GPtrArray *jobs;
    struct cltape_worker *worker;
};

static char *find_tool(enum tool tool)
{
    if (tool == INSPECTOR) {
        g_autofree char *path = cltape_installed_path(CLTAPE_PROGRAM_DIR "/cltape-inspect");
        return *CLTAPE_LLVM_VERSION && access(path, X_OK) == 0 ? g_steal_pointer(&path) : NULL;
    }
    return cltape_llvm_program_find(tool == CLANG ? "clang" : "llvm-spirv");
}

static const char *explain_absence(enum tool tool)
{
    if (tool == INSPECTOR && !*CLTAPE_LLVM_VERSION)
        return "this cltape was built without its inspector; build it with "
               "-DCLTAPE_INSPECTOR=ON" OR_STORE;
    if (tool == INSPECTOR)
        return CLTAPE_PROGRAM_DIR "/cltape-inspect is missing; install cltape again" OR_STORE;
    return tool == CLANG
               ? "clang is not in PATH; install clang-" CLTAPE_LLVM_VERSION OR_STORE
               : "llvm-spirv is not in PATH; install llvm-spirv-" CLTAPE_LLVM_VERSION OR_STORE;
}

static bool needs(const struct cltape_value *request, enum tool tool)
{
    const struct cltape_value *units = CLTAPE_PART(request, INSPECT_UNITS);
    bool is_needed = tool == INSPECTOR;
    for (size_t i = 0; i < units->count; i++)
        is_needed |=
            tool == (CLTAPE_PART(&units->items[i], UNIT_SOURCE)->type ? CLANG : LLVM_SPIRV);
    return is_needed;
}

/* Returns why the inspector cannot be run, or NULL. */
static const char *prepare(struct invocation *invocation, const struct cltape_value *request)
{
    invocation->request = cltape_request_encode(request);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        if (needs(request, tool) && !(invocation->tools[tool] = find_tool(tool)))
            return explain_absence(tool);
    /* SPIR-V has facts without clang, but no varied module. */
    if (!invocation->tools[CLANG])
        invocation->tools[CLANG] = find_tool(CLANG);
    return NULL;
}

static char *cache_path_of(const struct invocation *invocation,
                           const struct cltape_replay_options *options)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(key, g_bytes_get_data(invocation->request, NULL),
                      (gssize)g_bytes_get_size(invocation->request));
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        struct stat status;
        if (!invocation->tools[tool] || stat(invocation->tools[tool], &status) != 0)
            continue;
        const int64_t build[] = {status.st_size, status.st_mtime};
        g_checksum_update(key, (const guchar *)build, sizeof build);
        /* Where all files have one time, as in the Nix store, the path tells builds apart. */
        g_autofree char *real =
            status.st_mtime > 1 ? NULL : realpath(invocation->tools[tool], NULL);
        if (real)
            g_checksum_update(key, (const guchar *)real, -1);
    }
    g_autofree char *folder =
        options->facts_cache ? g_strdup(options->facts_cache) : cltape_cache_folder("facts");
    return g_build_filename(folder, g_checksum_get_string(key), NULL);
}

/* Exactly one of the texts is NULL. */
static void answer(const struct inspector_run *run, const char *json, const char *why_no_facts)
{
    for (guint i = 0; i < run->jobs->len; i++) {
        struct cltape_inspection_job *job = run->jobs->pdata[i];
        job->found = g_strdup(json);
        job->why_no_facts = g_strdup(why_no_facts);
    }
}

static bool answer_from_cache(const struct inspector_run *run)
{
    g_autofree char *json = NULL;
    size_t size;
    struct cltape_error ignored;
    struct cltape_program_facts *facts = g_file_get_contents(run->cache_path, &json, &size, NULL)
                                             ? cltape_facts_parse(json, size, &ignored)
                                             : NULL;
    if (!facts)
        return false;
    cltape_facts_destroy(facts);
    utimensat(AT_FDCWD, run->cache_path, NULL, 0); /* It is pruned by its last use. */
    answer(run, json, NULL);
    return true;
}

/* A cache that cannot be written only costs time. */
static void add_to_cache(const char *path, const char *json)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, S_IRWXU) != 0)
        return;
    cltape_cache_folder_prune(folder, LARGEST_CACHE);
    g_file_set_contents_full(path, json, -1, G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR,
                             NULL);
}

static bool start(struct inspector_run *run, const struct cltape_replay_options *options,
                  struct cltape_error *error)
{
    char *const *tools = run->invocation.tools;
    struct cltape_subprocess inspector = {
        (char *[]){tools[INSPECTOR], "request", tools[CLANG] ? tools[CLANG] : "",
                   tools[LLVM_SPIRV] ? tools[LLVM_SPIRV] : "", NULL},
        (char *[]){tools[CLANG] ? tools[CLANG] : tools[LLVM_SPIRV], tools[LLVM_SPIRV], NULL},
        {{"request", run->invocation.request}},
        .is_unconfined = options->is_unconfined,
        .seconds = MAX(options->timeout, CLTAPE_USUAL_SECONDS),
    };
    return (run->worker = cltape_subprocess_start(&inspector, error)) != NULL;
}

static char *explain_failure(const struct cltape_worker *worker, struct cltape_worker_exit end,
                             GBytes *printed)
{
    const struct cltape_error *refusal = cltape_worker_shared(worker);
    if (*refusal->message)
        return g_strndup(refusal->message, sizeof refusal->message);
    if (end.ending == CLTAPE_WORKER_EXITED && end.code == CLTAPE_CANNOT_START)
        return g_strdup(
            "cltape-inspect cannot load its libraries; install clang-" CLTAPE_LLVM_VERSION
            ", GLib and Jansson" OR_STORE);
    if (end.ending == CLTAPE_WORKER_EXITED && end.code == CLTAPE_INSPECTOR_REFUSED && printed)
        return g_strndup(g_bytes_get_data(printed, NULL),
                         MIN(g_bytes_get_size(printed), sizeof refusal->message));
    return g_strdup_printf("the inspector %s; report that to cltape's developers, with the trace",
                           printed ? cltape_worker_exit_label(end).text : "printed too much");
}

/* Returns the last facts that were printed whole, or NULL. */
static struct cltape_program_facts *parse_last(GBytes *printed)
{
    size_t size = 0;
    const char *text = printed ? g_bytes_get_data(printed, &size) : NULL;
    const char *end = size ? memrchr(text, '\0', size) : NULL;
    const char *before = end ? memrchr(text, '\0', (size_t)(end - text)) : NULL;
    const char *json = before ? before + 1 : text;
    struct cltape_error ignored;
    return end ? cltape_facts_parse(json, (size_t)(end - json), &ignored) : NULL;
}

static void finish(struct inspector_run *run)
{
    g_autoptr(cltape_worker) worker = g_steal_pointer(&run->worker);
    struct cltape_worker_exit end = cltape_worker_wait(worker);
    g_autoptr(GBytes) printed = cltape_worker_printed(worker);
    struct cltape_program_facts *facts = parse_last(printed);
    bool is_whole = facts && end.ending == CLTAPE_WORKER_EXITED && end.code == EXIT_SUCCESS;
    g_autofree char *failure = is_whole ? NULL : explain_failure(worker, end, printed);
    if (facts && failure && !cltape_facts_have_varied_code(facts) && !facts->why_not_varied)
        facts->why_not_varied = g_strdup(failure);
    g_autofree char *json = facts ? cltape_facts_format(facts) : NULL;
    cltape_facts_destroy(facts);
    answer(run, json, json ? NULL : failure);
    if (is_whole && run->cache_path)
        add_to_cache(run->cache_path, json);
}

static void show_progress(const struct cltape_replay_options *options, guint done, guint count,
                          int64_t *shown_at)
{
    if (!options->show_progress || g_get_monotonic_time() - *shown_at < G_USEC_PER_SEC)
        return;
    *shown_at = g_get_monotonic_time();
    g_autofree char *text = g_strdup_printf("inspecting program %u of %u", done + 1, count);
    options->show_progress(text);
}

static bool run_all(const GPtrArray *due, const struct cltape_replay_options *options,
                    struct cltape_error *error)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    int64_t shown_at = g_get_monotonic_time();
    for (guint next = 0; next < due->len || running->len;) {
        for (; next < due->len && running->len < g_get_num_processors(); next++) {
            if (!start(due->pdata[next], options, error))
                return false;
            g_ptr_array_add(running, due->pdata[next]);
        }
        show_progress(options, next - running->len, due->len, &shown_at);
        for (guint i = running->len; i-- > 0;) {
            struct inspector_run *run = running->pdata[i];
            if (!cltape_worker_outlasts(run->worker, POLL_SECONDS))
                finish(g_ptr_array_remove_index(running, i));
        }
    }
    return !cltape_workers_interruption() || CLTAPE_FAIL(error, "interrupted");
}

static void destroy_run(void *data)
{
    struct inspector_run *run = data;
    cltape_worker_destroy(run->worker);
    g_bytes_unref(run->invocation.request);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        g_free(run->invocation.tools[tool]);
    g_free(run->cache_path);
    g_ptr_array_unref(run->jobs);
    g_free(run);
}

/* Returns NULL if a tool is missing, and the job then says so. */
static struct inspector_run *create_run(struct cltape_inspection_job *job)
{
    struct inspector_run *run = g_new0(struct inspector_run, 1);
    run->jobs = g_ptr_array_new();
    g_ptr_array_add(run->jobs, job);
    job->why_no_facts = g_strdup(prepare(&run->invocation, &job->request));
    if (job->why_no_facts)
        g_clear_pointer(&run, destroy_run);
    return run;
}

bool cltape_inspector_run(const GPtrArray *jobs, const struct cltape_replay_options *options,
                          struct cltape_error *error)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new_with_free_func(destroy_run);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < jobs->len; i++) {
        struct inspector_run *run = create_run(jobs->pdata[i]);
        if (!run)
            continue;
        run->cache_path = cache_path_of(&run->invocation, options);
        struct inspector_run *same = g_hash_table_lookup(by_path, run->cache_path);
        if (same)
            g_ptr_array_add(same->jobs, jobs->pdata[i]);
        if (same || answer_from_cache(run)) {
            destroy_run(run);
        } else {
            g_hash_table_insert(by_path, run->cache_path, run);
            g_ptr_array_add(due, run);
        }
    }
    return run_all(due, options, error);
}

struct cltape_value cltape_inspector_product(const struct cltape_inspection_job *job,
                                             struct cltape_arena *arena)
{
    struct cltape_error ignored;
    struct cltape_program_facts *facts =
        job->found ? cltape_facts_parse(job->found, strlen(job->found), &ignored) : NULL;
    size_t size = 0;
    const uint8_t *bytes = facts && facts->product ? g_bytes_get_data(facts->product, &size) : NULL;
    struct cltape_value product;
    if (!bytes ||
        !cltape_value_decode(&(struct cltape_cursor){bytes, bytes + size}, arena, &product))
        product = cltape_null;
    cltape_facts_destroy(facts);
    return product;
}

char *cltape_inspector_check(void)
{
    struct cltape_value unit[CLTAPE_UNIT_FIELD_COUNT] = {
        [CLTAPE_UNIT_SOURCE] = cltape_text("kernel void half_of(global float *x) { *x /= 2; }")};
    struct cltape_value units[] = {cltape_list_of(unit, G_N_ELEMENTS(unit))};
    struct cltape_value device[] = {cltape_text("-target"), cltape_text("spir64")};
    struct cltape_value request[CLTAPE_INSPECT_FIELD_COUNT] = {
        [CLTAPE_INSPECT_UNITS] = cltape_list_of(units, G_N_ELEMENTS(units)),
        [CLTAPE_INSPECT_DEVICE] = cltape_list_of(device, G_N_ELEMENTS(device)),
    };
    struct cltape_inspection_job job = {.request = cltape_list_of(request, G_N_ELEMENTS(request))};
    struct inspector_run *run = create_run(&job);
    struct cltape_error error;
    if (run && start(run, &(struct cltape_replay_options){0}, &error))
        finish(run);
    else if (run)
        job.why_no_facts = g_strdup(error.message);
    g_clear_pointer(&run, destroy_run);
    g_free(job.found);
    return job.why_no_facts;
}

char *cltape_inspector_check_spirv(void)
{
    g_autofree char *path = find_tool(LLVM_SPIRV);
    return path ? NULL : g_strdup(explain_absence(LLVM_SPIRV));
}
