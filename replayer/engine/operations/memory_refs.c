#include "replayer/engine/operations/memory_refs.h"

struct cltape_memory_ref cltape_memory_ref_find(const struct cltape_engine *engine, cltape_id id)
{
    const struct cltape_object *mem = cltape_object_lookup(engine, id, CLTAPE_MEM);
    if (cltape_id_type(id) != CLTAPE_ALLOCATION)
        return (struct cltape_memory_ref){.mem = mem && mem->handle ? mem : NULL};
    return (struct cltape_memory_ref){
        .allocation = g_hash_table_lookup(engine->addresses.by_id, cltape_pointer(id))};
}

cltape_id cltape_memory_ref_id(struct cltape_memory_ref ref)
{
    return ref.mem ? ref.mem->id : ref.allocation->storage.owner;
}

struct cltape_place cltape_memory_ref_place(struct cltape_memory_ref ref)
{
    if (ref.mem)
        return ref.mem->mem.whole;
    const struct cltape_range *range = &ref.allocation->area.range;
    return (struct cltape_place){.storage = &ref.allocation->storage,
                                 .layout = cltape_layout_linear(0, range->end - range->begin)};
}

uint8_t *cltape_memory_ref_alloc(struct cltape_memory_ref ref)
{
    return g_try_malloc0(cltape_memory_ref_place(ref).layout.row_size);
}

struct cltape_driver_memory cltape_memory_ref_describe(struct cltape_memory_ref ref)
{
    struct cltape_driver_memory memory = {0};
    if (ref.mem) {
        memory.description = ref.mem->mem.description;
        memory.handle = ref.mem->handle;
    } else if (ref.allocation->is_live) {
        memory.base = ref.allocation->area.base;
        memory.context = ref.allocation->context;
        memory.copier = ref.allocation->copier;
    }
    memory.description.size = cltape_memory_ref_place(ref).layout.row_size;
    return memory;
}

static struct cltape_driver_memory describe_directly(struct cltape_memory_ref ref)
{
    const uint64_t limits = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    struct cltape_driver_memory memory = cltape_memory_ref_describe(ref);
    if (!memory.handle || memory.description.flags & limits)
        return memory;
    /* An imitated sub-buffer is up to date only around its own commands; its parent always is. */
    const struct cltape_object *parent = ref.mem->mem.parent;
    bool takes_parent = ref.mem->is_imitation && parent && parent->handle;
    memory.is_direct = true;
    memory.mapped_parent = takes_parent ? parent->handle : NULL;
    return memory;
}

bool cltape_memory_ref_read(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                            uint8_t *bytes)
{
    struct cltape_driver_memory memory = cltape_memory_ref_describe(ref);
    return cltape_driver_memory_read(engine->cl, &memory, bytes);
}

bool cltape_memory_ref_write(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                             uint8_t *bytes)
{
    struct cltape_driver_memory memory = cltape_memory_ref_describe(ref);
    return cltape_driver_memory_write(engine->cl, &memory, bytes);
}

bool cltape_memory_ref_read_directly(const struct cltape_engine *engine,
                                     struct cltape_memory_ref ref, uint8_t *bytes)
{
    struct cltape_driver_memory memory = describe_directly(ref);
    return cltape_driver_memory_read(engine->cl, &memory, bytes);
}

bool cltape_memory_ref_write_directly(const struct cltape_engine *engine,
                                      struct cltape_memory_ref ref, uint8_t *bytes)
{
    struct cltape_driver_memory memory = describe_directly(ref);
    return cltape_driver_memory_write(engine->cl, &memory, bytes);
}
