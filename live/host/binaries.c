/* A binary from an earlier run was built without the rules. If one concerns it, it is refused as a
 * driver refuses one of another release, and the program builds from its source.
 *
 * Whether a program has that source shows only afterwards. So a refusal leaves a file in the user's
 * cache, which the next build of a source removes. A binary whose file has stayed is not refused
 * again, and neither are those that follow it before any source. */
#include "format/base/hash.h"
#include "live/host/live.h"

#include <glib/gstdio.h>
#include <inttypes.h>

static GMutex lock;
static GHashTable *fetched; /* the record of the program that gave a binary, by its hash */
static atomic_bool lacks_source;
static GSList *refusals; /* the paths of the files since the last source */

static void *key_of(const void *binary, size_t size)
{
    return cltape_pointer(cltape_hash(binary, size).low);
}

/* Returns 0 for a binary that the call lacks. */
static void *key_at(const struct cltape_request *request, size_t index)
{
    const void *const *binaries = CLTAPE_POINTER(request, binaries);
    const size_t *lengths = CLTAPE_POINTER(request, lengths);
    return index < CLTAPE_WORD(request, num_devices) && binaries && lengths && binaries[index] &&
                   lengths[index]
               ? key_of(binaries[index], lengths[index])
               : NULL;
}

/* Returns NULL unless all the binaries come from programs of this process. */
static struct cltape_live_object *find_origin(const struct cltape_request *request)
{
    struct cltape_live_object *origin = NULL;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    for (size_t i = 0; fetched && i < CLTAPE_WORD(request, num_devices); i++)
        if (!(origin = g_hash_table_lookup(fetched, key_at(request, i))))
            return NULL;
    return origin ? g_atomic_rc_box_acquire(origin) : NULL;
}

/* Returns false if the binaries do not tell their kernels, as those of a library do not. */
static bool learn_kernels(const struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->host->cl;
    struct cltape_request probe = *request;
    cltape_live_hide_calls(true);
    cltape_request_send(&probe, cltape_live.loader.slots[probe.function->id]);
    cl_program program = cltape_pointer(probe.result);
    bool is_built = program && cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS;
    if (is_built)
        cltape_live_add_built_kernels(request->program, program);
    cltape_live_hide_calls(true);
    if (program)
        cl->clReleaseProgram(program);
    cltape_live_hide_calls(false);
    return is_built;
}

static const struct cltape_rule *find_escaped_rule(const struct cltape_request *request)
{
    const struct cltape_live_object *program = request->program;
    bool knows_kernels = false;
    CLTAPE_FOR_EACH_RULE (rule, cltape_request_quirks(request), cltape_live_build_keys()) {
        if (rule->keys & CLTAPE_KEY_BIT(kernel) && !knows_kernels &&
            !(knows_kernels = learn_kernels(request)))
            return rule;
        if (cltape_rule_covers(rule, (const char *const *)program->kernels->pdata))
            return rule;
    }
    return NULL;
}

/* Returns false if the binary was refused before, and no source followed. */
static bool note_refusal(const void *key)
{
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "cltape", "refused", NULL);
    g_autofree char *path = g_strdup_printf("%s/%016" PRIxPTR, folder, (uintptr_t)key);
    if (lacks_source || g_file_test(path, G_FILE_TEST_EXISTS)) {
        lacks_source = true;
        return false;
    }
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    refusals = g_slist_prepend(refusals, g_steal_pointer(&path));
    return true;
}

void cltape_live_note_source(void)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    for (const GSList *each = refusals; each; each = each->next)
        g_remove(each->data);
    g_clear_slist(&refusals, g_free);
    lacks_source = false;
}

bool cltape_live_refuses_binaries(struct cltape_request *request)
{
    struct cltape_live_object *program = request->program;
    const void *key = key_at(request, 0);
    program->origin = find_origin(request);
    const struct cltape_rule *rule = key && !program->origin ? find_escaped_rule(request) : NULL;
    if (!rule)
        return false;
    if (!note_refusal(key)) {
        cltape_request_report(request, CLTAPE_NOTICE_NOTE, rule,
                              "rule %s is not applied to a binary, for which the program gave no "
                              "source; if it has a kernel cache, delete that",
                              rule->name);
        return false;
    }
    cl_int *statuses = CLTAPE_POINTER(request, binary_status);
    for (size_t i = 0; statuses && i < CLTAPE_WORD(request, num_devices); i++)
        statuses[i] = CL_INVALID_BINARY;
    request->status = CL_INVALID_BINARY;
    cltape_live_say(
        "rule %s needs the source, so cached binaries are refused; if the program gives "
        "up, start it again, and it will get them",
        rule->name);
    return true;
}

void cltape_live_query_program(struct cltape_request *request)
{
    struct cltape_live_object *program = request->program;
    const void *const *binaries = CLTAPE_POINTER(request, param_value);
    cltape_actions_apply(request);
    if (request->status != CL_SUCCESS || CLTAPE_WORD(request, param_name) != CL_PROGRAM_BINARIES ||
        !binaries || !program || (program->is_binary && !program->origin))
        return;
    struct cltape_value sizes =
        CLTAPE_LIVE_ASK(request->arena, Program, program->handle, CL_PROGRAM_BINARY_SIZES);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!fetched)
        fetched =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cltape_live_object_release);
    for (size_t i = 0;
         i < MIN(sizes.count, CLTAPE_WORD(request, param_value_size)) / sizeof(size_t); i++)
        if (binaries[i])
            g_hash_table_insert(
                fetched,
                key_of(binaries[i], cltape_load(sizes.bytes + i * sizeof(size_t), sizeof(size_t))),
                g_atomic_rc_box_acquire(program->origin ? program->origin : program));
}
