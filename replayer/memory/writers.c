#include "replayer/memory/writers.h"

const char CLTAPE_HOST_WRITER[] = "";

uint64_t cltape_place_locate(const struct cltape_place *place, uint64_t packed, uint64_t *run)
{
    uint64_t contiguous;
    uint64_t offset = cltape_layout_locate(&place->layout, packed, &contiguous);
    if (place->row_pitch) {
        uint64_t column = offset % place->row_size;
        contiguous = MIN(contiguous, place->row_size - column);
        offset = offset / place->row_size * place->row_pitch + column;
    }
    *run = MIN(*run, contiguous);
    return place->base + offset;
}

static const char *view_writer(const struct cltape_view *view, uint64_t packed, uint64_t *run)
{
    if (!view->place.storage || packed >= cltape_layout_size(&view->place.layout))
        return CLTAPE_HOST_WRITER;
    uint64_t offset = cltape_place_locate(&view->place, packed, run);
    return cltape_extents_get(&view->writers, offset, run);
}

const char *cltape_place_writer(const struct cltape_place *place, uint64_t packed, uint64_t *run)
{
    if (!place->storage)
        return CLTAPE_HOST_WRITER;
    uint64_t offset = cltape_place_locate(place, packed, run);
    return cltape_extents_get(&place->storage->writers, offset, run);
}

bool cltape_place_next_hole(const struct cltape_place *place, struct cltape_span *hole)
{
    uint64_t size = cltape_layout_size(&place->layout);
    for (hole->offset += hole->size; hole->offset < size; hole->offset += hole->size) {
        hole->size = size - hole->offset;
        if (!cltape_place_writer(place, hole->offset, &hole->size))
            return true;
    }
    return false;
}

static void label(struct cltape_storage *storage, uint64_t offset, uint64_t size,
                  const char *writer, uint64_t lane)
{
    cltape_extents_set(&storage->writers, offset, offset + size, writer);
    for (const GSList *link = storage->watchers; link && writer; link = link->next) {
        struct cltape_view *view = link->data;
        if (!lane || view->lane != lane)
            cltape_extents_set(&view->writers, offset, offset + size, writer);
    }
}

void cltape_place_write(const struct cltape_place *place, const char *writer, uint64_t lane)
{
    uint64_t size = place->storage ? cltape_layout_size(&place->layout) : 0;
    for (uint64_t packed = 0, run; packed < size; packed += run) {
        run = size - packed;
        uint64_t offset = cltape_place_locate(place, packed, &run);
        label(place->storage, offset, run, writer, lane);
    }
}

void cltape_place_copy(const struct cltape_place *to, const struct cltape_view *from, uint64_t lane,
                       bool only_written)
{
    uint64_t size = to->storage ? cltape_layout_size(&to->layout) : 0;
    for (uint64_t packed = 0, run; packed < size; packed += run) {
        run = size - packed;
        uint64_t offset = cltape_place_locate(to, packed, &run);
        const char *writer = view_writer(from, packed, &run);
        if (writer || !only_written)
            label(to->storage, offset, run, writer, lane);
    }
}

struct cltape_view *cltape_view_create(const struct cltape_place *place, uint64_t lane)
{
    struct cltape_view *view = g_new(struct cltape_view, 1);
    *view = (struct cltape_view){.place = *place, .lane = lane};
    uint64_t size = place->storage ? cltape_layout_size(&place->layout) : 0;
    for (uint64_t packed = 0, run; packed < size; packed += run) {
        run = size - packed;
        uint64_t offset = cltape_place_locate(place, packed, &run);
        const char *writer = cltape_extents_get(&place->storage->writers, offset, &run);
        cltape_extents_set(&view->writers, offset, offset + run, writer);
        view->has_holes |= !writer;
    }
    return view;
}

void cltape_view_destroy(struct cltape_view *view)
{
    if (view->has_holes)
        view->place.storage->watchers = g_slist_remove(view->place.storage->watchers, view);
    cltape_extents_clear(&view->writers);
    g_free(view);
}

void cltape_view_watch(struct cltape_view *view)
{
    if (view->has_holes)
        view->place.storage->watchers = g_slist_prepend(view->place.storage->watchers, view);
}
