#include "analysis/triage/voters.h"

#include "replayer/oclgrind/reports.h"
#include "replayer/targets/environment.h"

static const double interpreter_seconds = 30;

static void destroy_voter(void *data)
{
    struct cltape_voter *voter = data;
    g_clear_pointer(&voter->replay, cltape_replay_destroy);
    cltape_device_list_destroy(voter->device_list);
    g_free(voter->target);
    g_free(voter->name);
    g_free(voter);
}

static struct cltape_voter *open_voter(struct cltape_session *session, const char *target,
                                       struct cltape_error *error)
{
    struct cltape_voter *voter = g_new0(struct cltape_voter, 1);
    voter->target = g_strdup(target);
    voter->device_list = cltape_device_list_open(target, true, error);
    struct cltape_replay_setup setup = {session->prescan, voter->device_list, &session->options};
    g_autoptr(cltape_plan) plan = voter->device_list ? cltape_plan_create(setup, error) : NULL;
    if (!plan) {
        destroy_voter(voter);
        return NULL;
    }
    const struct cltape_device *device = voter->device = cltape_plan_device(plan);
    const char *platform = device ? cltape_info_text(&device->platform_info, CL_PLATFORM_NAME) : "",
               *version = device ? cltape_info_text(&device->device_info, CL_DRIVER_VERSION) : "";
    voter->is_interpreter = g_str_equal(platform, "Oclgrind");
    voter->name = !device                               ? g_strdup(target ? target : "this machine")
                  : g_str_has_prefix(version, platform) ? g_strdup(version)
                                                        : g_strjoin(" ", platform, version, NULL);
    return voter;
}

static bool is_repetition(const GPtrArray *voters, const struct cltape_device *device)
{
    for (guint i = 0; i < voters->len; i++) {
        const struct cltape_device *other = ((const struct cltape_voter *)voters->pdata[i])->device;
        g_autoptr(GPtrArray) differences =
            other ? cltape_settings_differences(device, &other->platform_info, "") : NULL;
        if (other && device->build == other->build && !differences->len &&
            cltape_devices_are_identical(device, other))
            return true;
    }
    return false;
}

/* Two builds of one release have the same name, so the later one says how it was found. */
static void add_voter(GPtrArray *voters, struct cltape_voter *voter, const char *origin)
{
    for (guint i = 0; i < voters->len; i++) {
        if (!g_str_equal(((const struct cltape_voter *)voters->pdata[i])->name, voter->name))
            continue;
        g_autofree char *plain = voter->name;
        voter->name = g_strdup_printf("%s (%s)", plain, origin);
        break;
    }
    g_ptr_array_add(voters, voter);
}

static void add_unnamed(struct cltape_session *session, GPtrArray *voters, const char *target,
                        bool allows_cards)
{
    struct cltape_error ignored;
    struct cltape_voter *voter = open_voter(session, target, &ignored);
    if (voter && voter->device && (allows_cards || cltape_device_is_cpu(voter->device)) &&
        !is_repetition(voters, voter->device))
        add_voter(voters, voter, "as installed");
    else if (voter)
        destroy_voter(voter);
}

static int rank(const struct cltape_voter *voter, const struct cltape_voter *first)
{
    if (voter->is_named)
        return 0;
    if (voter->is_interpreter)
        return 3;
    return 1 + (first->is_named && first->device &&
                cltape_voter_is_of_family(voter, &first->device->platform_info));
}

static int compare_voters(const void *one, const void *other, void *first)
{
    return rank(*(void *const *)one, first) - rank(*(void *const *)other, first);
}

static bool add_named(struct cltape_session *session, GPtrArray *voters, const char *target,
                      const char *option)
{
    struct cltape_voter *voter = open_voter(session, target, &session->error);
    if (voter) {
        voter->is_named = true;
        add_voter(voters, voter, option);
    }
    return voter;
}

GPtrArray *cltape_voters_open(struct cltape_session *session, char *const *named)
{
    cltape_session_progress(session, "looking for drivers");
    g_autoptr(GPtrArray) voters = g_ptr_array_new_with_free_func(destroy_voter);
    if ((named[CLTAPE_BAD] && !add_named(session, voters, named[CLTAPE_BAD], "--bad")) ||
        (named[CLTAPE_GOOD] && !add_named(session, voters, named[CLTAPE_GOOD], "--good")))
        return NULL;
    bool allows_cards = !voters->len;
    for (char **target = session->options.witnesses; target && *target; target++)
        add_unnamed(session, voters, *target, true);
    g_autoptr(GPtrArray) installed = cltape_installed_targets();
    char *oclgrind = cltape_oclgrind_library();
    if (oclgrind)
        g_ptr_array_add(installed, oclgrind);
    for (guint i = 0; i < installed->len; i++)
        add_unnamed(session, voters, installed->pdata[i], allows_cards);
    /* Its replay says why there is no device. */
    if (!voters->len && !add_named(session, voters, NULL, ""))
        return NULL;
    g_ptr_array_sort_with_data(voters, compare_voters, voters->pdata[0]);
    return g_steal_pointer(&voters);
}

struct cltape_voter *cltape_voters_next(GPtrArray *voters, const struct cltape_voter *previous)
{
    guint index = 0;
    if (g_ptr_array_find(voters, previous, &index))
        index++;
    return index < voters->len ? voters->pdata[index] : NULL;
}

struct cltape_session cltape_voter_session(struct cltape_session *session,
                                           const struct cltape_voter *voter,
                                           struct cltape_prescan *trace)
{
    struct cltape_session derived = cltape_session_derive(session, trace);
    if (voter->is_interpreter && !voter->is_named && derived.options.timeout == 0)
        derived.options.timeout = interpreter_seconds;
    return derived;
}

const struct cltape_replay *cltape_voter_replay(struct cltape_session *session,
                                                struct cltape_voter *voter)
{
    if (voter->replay)
        return voter->replay;
    cltape_session_progress(session, "replaying on %s", voter->name);
    g_auto(cltape_session) own = cltape_voter_session(session, voter, session->prescan);
    own.options.keeps_mismatch_data = true;
    own.options.repeat = own.repeat;
    return voter->replay = cltape_session_replay(&own, voter->device_list);
}
