#include "replayer/engine/unmapped_writes.h"

#include "replayer/checks/contents.h"
#include "replayer/checks/spans.h"

#include <string.h>

static bool reaches_device(struct cltape_engine *engine, const struct cltape_record *record,
                           const struct cltape_object *buffer)
{
    struct cltape_holder holder = {.mem = buffer};
    struct cltape_spans walk = {.engine = engine, .record = record};
    g_autofree uint8_t *bytes = cltape_holder_alloc(holder);
    if (!bytes || !cltape_transfers_locate(engine, record, &walk.window) ||
        cltape_layout_size(&walk.window.recorded) != buffer->mem.description.size ||
        !cltape_holder_read(engine, holder, bytes))
        return false;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (memcmp(bytes + walk.packed, piece.actual, piece.size) != 0)
            return false;
    return true;
}

/* The trace does not say whether the recorded driver saw the writes. Its own platform is taken to
 * treat them alike, unless it is seen to miss them. Asking costs a copy of the buffer, so it is
 * done for the first write, the second, the fourth and so on. */
static bool is_trusted(struct cltape_engine *engine, const struct cltape_record *record,
                       struct cltape_object *mem)
{
    const struct cltape_pairing *pairing = mem->pairing;
    if (!pairing || !pairing->platform_info ||
        !cltape_platforms_share_vendor(pairing->platform_info, &pairing->device->platform_info))
        return false;
    if (mem->mem.description.type != CL_MEM_OBJECT_BUFFER || !mem->handle)
        return pairing->is_identical;
    uint64_t earlier = mem->mem.unmapped_writes++;
    return earlier & (earlier + 1) || reaches_device(engine, record, mem);
}

void cltape_unmapped_writes_store(struct cltape_engine *engine, const struct cltape_record *record)
{
    const struct cltape_value *object = CLTAPE_FIELD(record, CONTENT_OBJECT);
    cltape_contents_store(engine, record);
    if (CLTAPE_FIELD(record, CONTENT_TICKET)->number ||
        CLTAPE_FIELD(record, CONTENT_FLAGS)->number ||
        cltape_id_type(cltape_value_id(object)) != CLTAPE_MEM || !cltape_engine_is_going(engine))
        return;
    struct cltape_object *mem = cltape_object_lookup(engine, object, CLTAPE_MEM);
    if (engine->doubt || (mem && is_trusted(engine, record, mem)))
        return;
    g_autofree char *reason = g_strdup_printf(
        "the program wrote to the CL_MEM_USE_HOST_PTR memory of %s without a map, which a driver "
        "need not see; map it for writing first",
        cltape_object_label(cltape_value_id(object)).text);
    cltape_engine_doubt(engine, reason);
}
