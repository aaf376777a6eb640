#include "replayer/sandbox/canary.h"

#include "replayer/targets/open.h"
#include "replayer/targets/self_test.h"

enum {
    FEWEST_SECONDS = 10, /* for loading a driver and compiling */
    MOST_SECONDS = 60,
};

static void work(struct cltape_worker *worker, void *context)
{
    struct cltape_confinement *confinement = context;
    g_autofree struct cltape_pairing *pairings =
        g_memdup2(confinement->pairings, confinement->pairing_count * sizeof *pairings);
    confinement->worker = worker;

    struct cltape_error ignored;
    union cltape_dispatch driver;
    bool works =
        cltape_sandbox_enter(confinement, &ignored) &&
        cltape_pairings_open(worker, pairings, confinement->pairing_count, &driver, &ignored);
    for (size_t i = 0; works && i < confinement->pairing_count; i++)
        works = cltape_self_test(&driver.call, pairings[i].device_handle);
    *(uint8_t *)cltape_worker_shared(worker) = works;
}

static bool works(const struct cltape_confinement *confinement, bool is_confined, double seconds)
{
    struct cltape_confinement trial = *confinement;
    trial.is_unconfined = !is_confined;
    /* Outside the sandbox, nothing may be loaded that a trace could have left in a cache. */
    if (!is_confined)
        trial.traces[0] = NULL;
    struct cltape_error ignored;
    g_autoptr(cltape_worker) worker = cltape_worker_start(work, &trial, 1, seconds, &ignored);
    return worker && cltape_worker_wait(worker).ending == CLTAPE_WORKER_FINISHED &&
           *(uint8_t *)cltape_worker_shared(worker);
}

static double seconds_for(double timeout)
{
    return timeout > 0 ? CLAMP(timeout, FEWEST_SECONDS, MOST_SECONDS) : MOST_SECONDS;
}

bool cltape_canary_runs(const struct cltape_confinement *confinement,
                        const struct cltape_replay_options *options)
{
    return works(confinement, !options->is_unconfined, seconds_for(options->timeout));
}

/* The last trial is for a driver that fails now and then. */
bool cltape_sandbox_hinders(const struct cltape_confinement *confinement, double timeout)
{
    double seconds = seconds_for(timeout);
    struct cltape_device *device = confinement->pairings->device;
    if (!device->has_met_sandbox)
        device->is_hindered = !works(confinement, true, seconds) &&
                              works(confinement, false, seconds) &&
                              !works(confinement, true, seconds);
    device->has_met_sandbox = true;
    return device->is_hindered;
}
