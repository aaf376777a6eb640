#include "replayer/observers/lockstep_exchange.h"

#include "format/base/hash.h"
#include "replayer/engine/checks/outputs.h"
#include "replayer/observers/lockstep.h"

#include <errno.h>
#include <sys/socket.h>

/* What the leader sends first. */
struct summary {
    uint64_t call;
    cltape_id object;
    uint64_t size; /* 0 if it cannot be read */
    struct cltape_hash hash;
};

/* Waiting here is no hang: the peer has its own deadline, and its end closes when it dies. A
 * failure ends the run. */
static bool transfer(struct cltape_engine *engine, uint8_t *bytes, size_t size, bool sends)
{
    int peer = engine->task->descriptors[CLTAPE_INPUT_PEER_SOCKET];
    cltape_worker_allow(engine->playback->worker, 0);
    while (size) {
        ssize_t moved = sends ? send(peer, bytes, size, MSG_NOSIGNAL) : recv(peer, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return cltape_engine_refuse(engine, CLTAPE_PEER_ENDED);
        bytes += moved;
        size -= (size_t)moved;
    }
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    return true;
}

static bool send_to_peer(struct cltape_engine *engine, const void *bytes, size_t size)
{
    return transfer(engine, (uint8_t *)bytes, size, true);
}

static bool receive_from_peer(struct cltape_engine *engine, void *bytes, size_t size)
{
    return transfer(engine, bytes, size, false);
}

static void lead(struct cltape_engine *engine, const struct summary *own, const void *bytes)
{
    uint8_t is_wanted;
    if (send_to_peer(engine, own, sizeof *own) &&
        receive_from_peer(engine, &is_wanted, sizeof is_wanted) && is_wanted)
        send_to_peer(engine, bytes, own->size);
}

/* Returns the leader's bytes if they are not the same as this side's. Free them. */
static uint8_t *follow(struct cltape_engine *engine, const struct summary *own,
                       struct cltape_exchange *exchange)
{
    struct summary other;
    if (!receive_from_peer(engine, &other, sizeof other))
        return NULL;
    if (other.call != own->call || other.object != own->object) {
        cltape_engine_refuse(engine, "the two replays have taken different ways");
        return NULL;
    }
    bool is_readable = own->size && own->size == other.size;
    uint8_t is_wanted = is_readable && !cltape_hash_equals(own->hash, other.hash);
    exchange->agreement = is_readable ? CLTAPE_SIDES_EQUAL : CLTAPE_SIDES_UNREADABLE;
    if (!send_to_peer(engine, &is_wanted, sizeof is_wanted) || !is_wanted)
        return NULL;
    g_autofree uint8_t *others = g_malloc(own->size);
    return receive_from_peer(engine, others, own->size) ? g_steal_pointer(&others) : NULL;
}

/* Returns the leader's bytes if there is a difference to judge, and makes them the walk's
 * reference. Free them. */
static uint8_t *exchange_bytes(struct cltape_spans *walk, struct cltape_site site, bool is_read,
                               struct cltape_exchange *exchange)
{
    g_autoptr(GBytes) own = is_read ? cltape_spans_gather(*walk) : NULL;
    size_t size = 0;
    const void *bytes = own ? g_bytes_get_data(own, &size) : NULL;
    struct summary summary = {site.call, walk->window.object, size, cltape_hash(bytes, size)};
    uint8_t *others = NULL;
    exchange->agreement = CLTAPE_SIDES_EQUAL;
    if (walk->engine->task->lockstep.leads)
        lead(walk->engine, &summary, bytes);
    else
        walk->reference = others = follow(walk->engine, &summary, exchange);
    return others;
}

static void compare(const struct cltape_spans *walk, struct cltape_site site,
                    struct cltape_exchange *exchange)
{
    if (cltape_output_differs(*walk, site, true, &exchange->outcome))
        exchange->agreement = CLTAPE_SIDES_DIFFER;
    else if (cltape_output_differs(*walk, site, false, &exchange->outcome))
        exchange->agreement = CLTAPE_SIDES_ROUNDED;
}

/* The fault may be in the function that read the bytes, and not in the command. So this reads them
 * in another way. */
static bool is_misread(struct cltape_engine *engine, struct cltape_memory_ref ref,
                       const uint8_t *others)
{
    struct cltape_synthetic_record record;
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    if (!bytes || !cltape_memory_ref_read(engine, ref, bytes))
        return false;
    g_autoptr(GBytes) again =
        cltape_spans_gather(cltape_spans_of_object(engine, ref, bytes, &record));
    return again && memcmp(g_bytes_get_data(again, NULL), others, g_bytes_get_size(again)) == 0;
}

void cltape_exchange_object(struct cltape_engine *engine, struct cltape_memory_ref ref,
                            struct cltape_site site, bool takes_over,
                            struct cltape_exchange *exchange)
{
    struct cltape_synthetic_record record;
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    struct cltape_spans walk = cltape_spans_of_object(engine, ref, bytes, &record);
    g_autofree uint8_t *others = exchange_bytes(
        &walk, site, bytes && cltape_memory_ref_read_directly(engine, ref, bytes), exchange);
    if (!others || is_misread(engine, ref, others))
        return;
    compare(&walk, site, exchange);
    if (takes_over && cltape_spans_put_all(walk))
        cltape_memory_ref_write_directly(engine, ref, bytes);
}

void cltape_exchange_output(const struct cltape_spans *start, struct cltape_site site,
                            struct cltape_exchange *exchange)
{
    struct cltape_spans walk = *start;
    g_autofree uint8_t *others = exchange_bytes(&walk, site, true, exchange);
    if (others)
        compare(&walk, site, exchange);
}
