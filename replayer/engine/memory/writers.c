#include "replayer/engine/memory/writers.h"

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

/* Gives the writer at a packed offset, as it will be once the bytes are at `destination`. */
static const struct cltape_writer *view_writer(const struct cltape_view *view, uint64_t packed,
                                               uint64_t *run, uint64_t destination)
{
    if (!view->place.storage || packed >= cltape_layout_size(&view->place.layout))
        return CLTAPE_HOST_WRITER;
    uint64_t offset = cltape_place_locate(&view->place, packed, run);
    return cltape_writer_moved(cltape_extents_get(&view->writers, offset, run), offset,
                               destination);
}

const struct cltape_writer *cltape_place_writer(const struct cltape_place *place, uint64_t packed,
                                                uint64_t *run)
{
    if (!place->storage)
        return CLTAPE_HOST_WRITER;
    uint64_t offset = cltape_place_locate(place, packed, run);
    return cltape_extents_get(&place->storage->writers, offset, run);
}

bool cltape_place_next_unwritten(const struct cltape_place *place, struct cltape_span *unwritten)
{
    uint64_t size = cltape_layout_size(&place->layout);
    for (unwritten->offset += unwritten->size; unwritten->offset < size;
         unwritten->offset += unwritten->size) {
        unwritten->size = size - unwritten->offset;
        if (!cltape_place_writer(place, unwritten->offset, &unwritten->size))
            return true;
    }
    return false;
}

static void set_writer(struct cltape_storage *storage, uint64_t offset, uint64_t size,
                       const struct cltape_writer *writer, uint64_t in_order_queue)
{
    cltape_extents_set(&storage->writers, offset, offset + size, writer);
    for (const GSList *link = storage->watchers; link && writer; link = link->next) {
        struct cltape_view *view = link->data;
        if (!in_order_queue || view->in_order_queue != in_order_queue)
            cltape_extents_set(&view->writers, offset, offset + size, writer);
    }
}

/* Returns the next writer of bytes that have the `earlier` one, which may be NULL. */
typedef const struct cltape_writer *next_writer(const struct cltape_writer *earlier,
                                                const struct cltape_writer *given);

static void change_writers(const struct cltape_place *place, next_writer *next,
                           const struct cltape_writer *given, uint64_t in_order_queue)
{
    uint64_t size = place->storage ? cltape_layout_size(&place->layout) : 0;
    for (uint64_t packed = 0, run; packed < size; packed += run) {
        run = size - packed;
        uint64_t offset = cltape_place_locate(place, packed, &run);
        const struct cltape_writer *writer =
            next ? next(cltape_extents_get(&place->storage->writers, offset, &run), given) : given;
        set_writer(place->storage, offset, run, writer, in_order_queue);
    }
}

void cltape_place_write(const struct cltape_place *place, const struct cltape_writer *writer,
                        uint64_t in_order_queue)
{
    change_writers(place, NULL, writer, in_order_queue);
}

static const struct cltape_writer *overwrite(const struct cltape_writer *earlier,
                                             const struct cltape_writer *given)
{
    if (!earlier)
        return given;
    bool is_alike = earlier->shape == given->shape && earlier->phase == given->phase;
    return cltape_writer_with_other_types(
        given, earlier->other_types | (is_alike ? 0 : cltape_shape_elements(earlier->shape)));
}

static const struct cltape_writer *keep_earlier(const struct cltape_writer *earlier,
                                                const struct cltape_writer *given)
{
    return earlier ? earlier : given;
}

void cltape_place_may_write(const struct cltape_place *place, const struct cltape_writer *writer,
                            uint64_t in_order_queue, bool only_unwritten)
{
    change_writers(place, only_unwritten ? keep_earlier : overwrite, writer, in_order_queue);
}

static const struct cltape_writer *add_freedoms(const struct cltape_writer *earlier,
                                                const struct cltape_writer *given)
{
    return earlier ? cltape_writer_with_freedoms(earlier, given->freedoms, given->cause) : NULL;
}

void cltape_place_add_freedoms(const struct cltape_place *place, const struct cltape_writer *writer,
                               uint64_t in_order_queue)
{
    change_writers(place, add_freedoms, writer, in_order_queue);
}

static const struct cltape_writer *restore(const struct cltape_writer *earlier,
                                           G_GNUC_UNUSED const struct cltape_writer *given)
{
    return earlier && earlier->freedoms ? cltape_writer_restored(earlier) : earlier;
}

void cltape_place_restore(const struct cltape_place *place)
{
    change_writers(place, restore, NULL, 0);
}

void cltape_place_copy(const struct cltape_place *to, const struct cltape_view *from,
                       uint64_t in_order_queue, bool only_written)
{
    uint64_t size = to->storage ? cltape_layout_size(&to->layout) : 0;
    for (uint64_t packed = 0, run; packed < size; packed += run) {
        run = size - packed;
        uint64_t offset = cltape_place_locate(to, packed, &run);
        const struct cltape_writer *writer = view_writer(from, packed, &run, offset);
        if (writer || !only_written)
            set_writer(to->storage, offset, run, writer, in_order_queue);
    }
}

struct cltape_view *cltape_view_create(const struct cltape_place *place, uint64_t in_order_queue)
{
    struct cltape_view *view = g_new(struct cltape_view, 1);
    *view = (struct cltape_view){.place = *place, .in_order_queue = in_order_queue};
    uint64_t size = place->storage ? cltape_layout_size(&place->layout) : 0;
    for (uint64_t packed = 0, run; packed < size; packed += run) {
        run = size - packed;
        uint64_t offset = cltape_place_locate(place, packed, &run);
        const struct cltape_writer *writer =
            cltape_extents_get(&place->storage->writers, offset, &run);
        cltape_extents_set(&view->writers, offset, offset + run, writer);
        view->has_unwritten |= !writer;
    }
    return view;
}

void cltape_view_destroy(struct cltape_view *view)
{
    if (view->has_unwritten)
        view->place.storage->watchers = g_slist_remove(view->place.storage->watchers, view);
    cltape_extents_clear(&view->writers);
    g_free(view);
}

void cltape_view_watch(struct cltape_view *view)
{
    if (view->has_unwritten)
        view->place.storage->watchers = g_slist_prepend(view->place.storage->watchers, view);
}
