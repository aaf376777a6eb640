#include "replayer/observers/launch_objects.h"

#include <string.h>

enum {
    MOST_SPANS = 4096 /* of unwritten bytes in one object; any further ones count as written */
};

/* The mark is a word, so that few launches that write everything have to be repeated. */
static const uint32_t mark = 0xc7a1935b;

static void clear_object(void *data)
{
    struct cltape_launch_object *object = data;
    g_free(object->before);
    g_free(object->after);
    g_array_unref(object->unwritten);
}

static struct cltape_launch_object *object_at(const GArray *objects, size_t index)
{
    return &g_array_index(objects, struct cltape_launch_object, index);
}

/* The host may write to SVM without a trace of it, if that leaves the bytes as they were. */
static bool is_svm(struct cltape_memory_ref ref)
{
    const struct cltape_storage *storage = cltape_memory_ref_place(ref).storage;
    return cltape_id_type(storage->owner) == CLTAPE_ALLOCATION;
}

static struct cltape_launch_object *find_or_add(GArray *objects, struct cltape_memory_ref ref,
                                                size_t parameter)
{
    for (guint i = 0; i < objects->len; i++)
        if (cltape_memory_ref_id(object_at(objects, i)->ref) == cltape_memory_ref_id(ref))
            return object_at(objects, i);
    struct cltape_place place = cltape_memory_ref_place(ref);
    struct cltape_launch_object object = {
        ref, place.layout.row_size, parameter,
        .unwritten = g_array_new(false, false, sizeof(struct cltape_span))};
    for (struct cltape_span span = {0}; !is_svm(ref) && object.unwritten->len < MOST_SPANS &&
                                        cltape_place_next_unwritten(&place, &span);)
        g_array_append_val(object.unwritten, span);
    g_array_append_val(objects, object);
    return object_at(objects, objects->len - 1);
}

static const char *find_shape(const struct cltape_kernel_arg *parameter,
                              const struct cltape_parameter_facts *facts)
{
    const struct cltape_object *mem = parameter->argument.mem;
    if (mem && mem->mem.description.element_size)
        return cltape_shape_of(cltape_element_of_channel(mem->mem.description.channel_type));
    return facts && facts->is_written ? facts->shape : parameter->declared_shape;
}

GArray *cltape_launch_objects_list(const struct cltape_object *kernel)
{
    GArray *objects = g_array_new(false, false, sizeof(struct cltape_launch_object));
    g_array_set_clear_func(objects, clear_object);
    const struct cltape_kernel_facts *kernel_facts = cltape_kernel_facts(kernel);
    const struct cltape_kernel_arg *parameter;
    for (size_t i = 0; (parameter = cltape_parameter_at(kernel, i)); i++) {
        struct cltape_memory_ref ref = parameter->argument;
        if ((!ref.mem && !ref.allocation) || !cltape_memory_ref_place(ref).storage)
            continue;
        const struct cltape_parameter_facts *facts =
            kernel_facts
                ? &g_array_index(kernel_facts->parameters, struct cltape_parameter_facts, i)
                : NULL;
        struct cltape_launch_object *object = find_or_add(objects, ref, i);
        object->shape = object->is_written ? object->shape : find_shape(parameter, facts);
        object->is_read |= !facts || facts->is_read;
        object->is_written |= facts ? facts->is_written : cltape_parameter_writes(parameter);
        object->is_unordered |= facts && facts->freedoms & CLTAPE_FREE_ORDER;
    }
    return objects;
}

static uint8_t *read_object(const struct cltape_engine *engine, struct cltape_memory_ref ref)
{
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    return bytes && cltape_memory_ref_read_directly(engine, ref, bytes) ? g_steal_pointer(&bytes)
                                                                        : NULL;
}

const uint8_t *cltape_launch_object_before(const struct cltape_engine *engine,
                                           struct cltape_launch_object *object)
{
    if (!object->before)
        object->before = read_object(engine, object->ref);
    return object->before;
}

/* Whether the kernel also gets some of an object's bytes through another object. */
static bool is_aliased(const GArray *objects, const struct cltape_launch_object *object)
{
    struct cltape_place own = cltape_memory_ref_place(object->ref);
    for (guint i = 0; i < objects->len; i++) {
        const struct cltape_launch_object *other = object_at(objects, i);
        struct cltape_place place = cltape_memory_ref_place(other->ref);
        if (other != object && place.storage == own.storage &&
            (place.row_pitch || own.row_pitch ||
             (place.base < own.base + object->size && own.base < place.base + other->size)))
            return true;
    }
    return false;
}

/* These go through the whole words of a span. */
static uint64_t first_word(const struct cltape_span *span)
{
    return (span->offset + sizeof mark - 1) / sizeof mark;
}

static uint64_t end_word(const struct cltape_span *span)
{
    return (span->offset + span->size) / sizeof mark;
}

static void put_marks(struct cltape_launch_object *object, uint32_t *words)
{
    for (guint i = 0; i < object->unwritten->len; i++) {
        const struct cltape_span *span = &g_array_index(object->unwritten, struct cltape_span, i);
        for (uint64_t word = first_word(span); word < end_word(span); word++)
            words[word] = mark;
    }
}

static bool is_unchanged(const struct cltape_launch_object *object, uint64_t word)
{
    size_t at = word * sizeof mark;
    const void *first = object->is_marked ? (const void *)&mark : object->before + at;
    return memcmp(object->after + at, first, sizeof mark) == 0;
}

/* Leaves only those words in the object's `unwritten` that the launch has not changed. */
static void narrow_unwritten(struct cltape_launch_object *object)
{
    g_autoptr(GArray) spans = g_steal_pointer(&object->unwritten);
    object->unwritten = g_array_new(false, false, sizeof(struct cltape_span));
    for (guint i = 0; i < spans->len; i++) {
        const struct cltape_span *span = &g_array_index(spans, struct cltape_span, i);
        for (uint64_t word = first_word(span); word < end_word(span); word++) {
            struct cltape_span run = {word * sizeof mark, 0};
            for (; word < end_word(span) && is_unchanged(object, word); word++)
                run.size += sizeof mark;
            if (run.size && object->unwritten->len < MOST_SPANS)
                g_array_append_val(object->unwritten, run);
        }
    }
}

/* Whether all that the launch changes can be put back. */
static bool can_repeat(const struct cltape_engine *engine, const struct cltape_object *kernel,
                       GArray *objects)
{
    const struct cltape_kernel_facts *facts = cltape_kernel_facts(kernel);
    if (!facts || facts->indirect.is_written)
        return false;
    const struct cltape_kernel_arg *parameter;
    for (size_t i = 0; (parameter = cltape_parameter_at(kernel, i)); i++) {
        const struct cltape_object *mem = parameter->argument.mem;
        if (mem && mem->mem.description.type == CL_MEM_OBJECT_PIPE)
            return false;
    }
    for (guint i = 0; i < objects->len; i++)
        if (object_at(objects, i)->is_written &&
            !cltape_launch_object_before(engine, object_at(objects, i)))
            return false;
    return true;
}

static void set_arguments(const struct cltape_engine *engine, const struct cltape_object *kernel,
                          const struct cltape_object *mem, cl_mem handle)
{
    const struct cltape_kernel_arg *parameter;
    for (cl_uint i = 0; (parameter = cltape_parameter_at(kernel, i)); i++)
        if (parameter->argument.mem == mem)
            engine->cl->clSetKernelArg(kernel->handle, i, sizeof handle, &handle);
}

bool cltape_launch_objects_prepare(const struct cltape_engine *engine,
                                   const struct cltape_object *kernel, GArray *objects,
                                   uint64_t work_items)
{
    bool are_all_guarded = true, may_mark = can_repeat(engine, kernel, objects);
    for (guint i = 0; i < objects->len; i++) {
        struct cltape_launch_object *object = object_at(objects, i);
        if (!object->is_written)
            continue;
        const struct cltape_object *mem = object->ref.mem;
        bool is_plain = cltape_launch_object_before(engine, object) && mem &&
                        !is_svm(object->ref) && !is_aliased(objects, object);
        object->is_marked = may_mark && is_plain && !object->is_read && !object->is_unordered &&
                            !object->is_repeated && object->unwritten->len;
        g_autofree uint8_t *marked =
            object->is_marked ? g_memdup2(object->before, object->size) : NULL;
        if (marked)
            put_marks(object, (void *)marked);
        if (is_plain && !mem->mem.description.element_size && !mem->is_imitation &&
            cltape_guarded_buffer_create(engine, object->ref, marked ? marked : object->before, i,
                                         work_items, &object->guarded))
            set_arguments(engine, kernel, mem, object->guarded.inside);
        else if (marked)
            object->is_marked = cltape_memory_ref_write_directly(engine, object->ref, marked);
        are_all_guarded &= object->guarded.inside != NULL;
    }
    return are_all_guarded;
}

static bool finish_object(struct cltape_engine *engine, const struct cltape_object *kernel,
                          struct cltape_launch_object *object, struct cltape_overrun *overrun)
{
    bool is_guarded = object->guarded.inside;
    if (is_guarded)
        set_arguments(engine, kernel, object->ref.mem, object->ref.mem->handle);
    object->after = is_guarded ? g_malloc(object->size) : read_object(engine, object->ref);
    if (!object->after)
        return !object->is_marked && !object->is_repeated;
    if (is_guarded &&
        !cltape_guarded_buffer_finish(engine, &object->guarded, object->after, overrun))
        return false;
    if (object->is_marked || object->is_repeated)
        narrow_unwritten(object);
    return !is_guarded || cltape_memory_ref_write_directly(engine, object->ref, object->after);
}

void cltape_launch_objects_finish(struct cltape_engine *engine, const struct cltape_object *kernel,
                                  GArray *objects, struct cltape_overrun *overrun)
{
    for (guint i = 0; i < objects->len; i++) {
        struct cltape_launch_object *object = object_at(objects, i);
        struct cltape_overrun own = {object->parameter, cltape_memory_ref_id(object->ref),
                                     .object_size = object->size};
        if (object->before && object->is_written && !finish_object(engine, kernel, object, &own))
            cltape_engine_refuse(engine, "%s cannot be read or written after the launch",
                                 cltape_object_label(own.object).text);
        if (own.bytes && !overrun->bytes)
            *overrun = own;
    }
}

bool cltape_launch_objects_rewind(struct cltape_engine *engine, GArray *objects)
{
    bool has_marks = false;
    for (guint i = 0; i < objects->len; i++)
        has_marks |= object_at(objects, i)->is_marked && object_at(objects, i)->unwritten->len;
    for (guint i = 0; has_marks && i < objects->len; i++) {
        struct cltape_launch_object *object = object_at(objects, i);
        object->is_repeated = object->is_marked;
        object->is_marked = false;
        object->guarded = (struct cltape_guarded_buffer){0};
        g_clear_pointer(&object->after, g_free);
        if (object->is_written &&
            !cltape_memory_ref_write_directly(engine, object->ref, object->before))
            cltape_engine_refuse(engine, "%s cannot be written after the launch",
                                 cltape_object_label(cltape_memory_ref_id(object->ref)).text);
    }
    return has_marks;
}

void cltape_launch_objects_note_unwritten(const GArray *objects)
{
    for (guint i = 0; i < objects->len; i++) {
        const struct cltape_launch_object *object = object_at(objects, i);
        struct cltape_place place = cltape_memory_ref_place(object->ref);
        bool is_known = object->is_marked || object->is_repeated ||
                        (!object->is_written && !is_aliased(objects, object));
        for (guint at = 0; is_known && at < object->unwritten->len; at++) {
            struct cltape_span span = g_array_index(object->unwritten, struct cltape_span, at);
            place.layout = cltape_layout_linear(span.offset, span.size);
            cltape_place_write(&place, NULL, 0);
        }
    }
}
