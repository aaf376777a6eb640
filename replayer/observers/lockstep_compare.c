#include "replayer/observers/lockstep_compare.h"

#include "format/base/hash.h"
#include "replayer/engine/checks/comparison.h"
#include "replayer/engine/checks/contents.h"
#include "replayer/observers/lockstep_socket.h"

struct summary {
    uint64_t call;
    cltape_id object;
    uint64_t size; /* 0 if it cannot be read */
    struct cltape_hash hash;
};

/* Where the comparison's verdict goes, in place of the observer's own record of wrong outputs. */
static struct cltape_deviation *caught;

static void catch_deviation(G_GNUC_UNUSED struct cltape_engine *engine,
                            const struct cltape_deviation *deviation)
{
    *caught = *deviation;
}

static bool differs(struct cltape_spans walk, struct cltape_site site, bool is_tolerant,
                    struct cltape_deviation *deviation)
{
    struct cltape_engine *engine = walk.engine;
    struct cltape_observer catcher = {.differ = catch_deviation};
    struct cltape_observer *observer = engine->observer;
    bool was_tolerant = engine->is_tolerant;
    uint64_t fingerprint = engine->findings->fingerprint;
    engine->observer = &catcher;
    engine->is_tolerant = is_tolerant;
    engine->findings->fingerprint = 0;
    caught = deviation;
    deviation->verdict = CLTAPE_VERDICT_MATCH;

    g_autofree struct cltape_comparison *comparison = cltape_comparison_begin(walk, site);
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        piece.expected = walk.reference + walk.data_offset;
        if (piece.writer && memcmp(piece.expected, piece.actual, piece.size) != 0)
            cltape_comparison_add(comparison, &piece);
    }
    cltape_comparison_finish(comparison);

    engine->observer = observer;
    engine->is_tolerant = was_tolerant;
    engine->findings->fingerprint = fingerprint;
    return deviation->verdict != CLTAPE_VERDICT_MATCH;
}

static enum cltape_likeness weigh(const struct cltape_spans *walk, struct cltape_site site,
                                  struct cltape_deviation *deviation)
{
    if (differs(*walk, site, true, deviation))
        return CLTAPE_UNLIKE;
    return differs(*walk, site, false, deviation) ? CLTAPE_ROUNDED : CLTAPE_ALIKE;
}

static struct summary summarise(const struct cltape_offer *offer, cltape_id object, GBytes *bytes)
{
    size_t size = 0;
    const void *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return (struct summary){offer->site.call, object, size, cltape_hash(data, size)};
}

static void lead(const struct cltape_offer *offer, cltape_id object, GBytes *bytes)
{
    struct summary summary = summarise(offer, object, bytes);
    uint8_t is_wanted;
    if (cltape_lockstep_send(offer->engine, offer->line, &summary, sizeof summary) &&
        cltape_lockstep_receive(offer->engine, offer->line, &is_wanted, sizeof is_wanted) &&
        is_wanted)
        cltape_lockstep_send(offer->engine, offer->line, g_bytes_get_data(bytes, NULL),
                             summary.size);
}

/* The leader's bytes, if they are not the same as these. Free them. */
static uint8_t *follow(const struct cltape_offer *offer, cltape_id object, GBytes *bytes,
                       struct cltape_answer *answer)
{
    struct summary own = summarise(offer, object, bytes), other;
    if (!cltape_lockstep_receive(offer->engine, offer->line, &other, sizeof other))
        return NULL;
    if (other.call != own.call || other.object != own.object) {
        cltape_engine_refuse(offer->engine, "the two replays have taken different ways");
        return NULL;
    }
    bool is_readable = own.size && own.size == other.size;
    uint8_t is_wanted = is_readable && !cltape_hash_equals(own.hash, other.hash);
    answer->likeness = is_readable ? CLTAPE_ALIKE : CLTAPE_UNREADABLE;
    if (!cltape_lockstep_send(offer->engine, offer->line, &is_wanted, sizeof is_wanted) ||
        !is_wanted)
        return NULL;
    g_autofree uint8_t *others = g_malloc(own.size);
    return cltape_lockstep_receive(offer->engine, offer->line, others, own.size)
               ? g_steal_pointer(&others)
               : NULL;
}

/* Sets the walk's reference, unless there is no more to do. Free that. */
static uint8_t *exchange(const struct cltape_offer *offer, struct cltape_spans *walk, bool is_read,
                         struct cltape_answer *answer)
{
    g_autoptr(GBytes) own = is_read ? cltape_spans_gather(*walk) : NULL;
    uint8_t *others = NULL;
    answer->likeness = CLTAPE_ALIKE;
    if (offer->leads)
        lead(offer, walk->window.object, own);
    else
        walk->reference = others = follow(offer, walk->window.object, own, answer);
    return others;
}

/* The fault may be in the function that read the bytes, and not in the command. */
static bool is_misread(const struct cltape_offer *offer, struct cltape_memory_ref ref,
                       const uint8_t *others)
{
    struct cltape_whole whole;
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    if (!bytes || !cltape_memory_ref_read(offer->engine, ref, bytes))
        return false;
    g_autoptr(GBytes) again =
        cltape_spans_gather(cltape_spans_of_object(offer->engine, ref, bytes, &whole));
    return again && memcmp(g_bytes_get_data(again, NULL), others, g_bytes_get_size(again)) == 0;
}

void cltape_lockstep_compare_object(const struct cltape_offer *offer, struct cltape_memory_ref ref,
                                    struct cltape_answer *answer)
{
    struct cltape_whole whole;
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    struct cltape_spans walk = cltape_spans_of_object(offer->engine, ref, bytes, &whole);
    g_autofree uint8_t *others = exchange(
        offer, &walk, bytes && cltape_memory_ref_read_directly(offer->engine, ref, bytes), answer);
    if (!others || is_misread(offer, ref, others))
        return;
    answer->likeness = weigh(&walk, offer->site, &answer->deviation);
    if (offer->takes_over && cltape_contents_overwrite(walk))
        cltape_memory_ref_write_directly(offer->engine, ref, bytes);
}

void cltape_lockstep_compare_output(const struct cltape_offer *offer,
                                    const struct cltape_spans *start, struct cltape_answer *answer)
{
    struct cltape_spans walk = *start;
    g_autofree uint8_t *others = exchange(offer, &walk, true, answer);
    if (others)
        answer->likeness = weigh(&walk, offer->site, &answer->deviation);
}
