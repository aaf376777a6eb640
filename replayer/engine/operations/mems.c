/* Buffers and images, and the storage that each one has or shares with another. */
#include "replayer/engine/operations/operations.h"

#include "replayer/engine/operations/fills.h"

#include <string.h>

static void share_storage(struct cltape_object *mem, const struct cltape_object *parent,
                          const struct cltape_call *call)
{
    const struct cltape_memory *description = &mem->mem.description;
    struct cltape_place *whole = &mem->mem.whole;
    struct cltape_layout layout = whole->layout;
    mem->mem.parent = parent;
    cltape_object_pin(parent);
    *whole = parent->mem.whole;
    whole->layout = layout;
    whole->base += description->offset;

    uint64_t row_size = description->extent[0] * description->element_size;
    uint64_t row_pitch = CLTAPE_ARG_ITEM(call, image_desc, CLTAPE_DESC_ROW_PITCH)->number;
    if (description->type == CL_MEM_OBJECT_IMAGE2D && row_size && row_pitch > row_size) {
        whole->row_size = row_size;
        whole->row_pitch = row_pitch;
    }
}

static void note_host_ptr(struct cltape_engine *engine, const struct cltape_object *mem,
                          const struct cltape_call *call)
{
    const struct cltape_memory *description = &mem->mem.description;
    struct cltape_layout host;
    if (cltape_address_reach(call, description, description->address, &host))
        cltape_extents_set(&engine->addresses.host_ptrs, host.start, cltape_layout_end(&host),
                           CLTAPE_HOST_WRITER);
}

/* The MEMORY record is checked, because the sizes of all later transfers come from it. Only the
 * driver knows a vendor's image formats. */
static bool is_true_description(const struct cltape_engine *engine, const struct cltape_object *mem,
                                const struct cltape_call *call)
{
    const struct cltape_memory *described = &mem->mem.description;
    struct cltape_memory memory = *described;
    if (call->function->operation == CLTAPE_OP_CREATE_MEM)
        memory = cltape_memory_requested(call);
    size_t element_size = 0;
    if (memory.type != CL_MEM_OBJECT_BUFFER && memory.type != CL_MEM_OBJECT_PIPE) {
        element_size = cltape_image_element_size(memory.channel_order, memory.channel_type);
        if (element_size != described->element_size || !element_size)
            engine->cl->clGetImageInfo(mem->handle, CL_IMAGE_ELEMENT_SIZE, sizeof element_size,
                                       &element_size, NULL);
        memory.element_size = element_size;
        bool is_array_1d = memory.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
        cltape_memory_set_extent(&memory, memory.extent[0], memory.extent[1], memory.extent[2],
                                 memory.extent[is_array_1d ? 1 : 2]);
    }
    memory.id = mem->id;
    memory.flags = described->flags;
    memory.address = described->address;
    memory.element_size = element_size;
    return memcmp(&memory, described, sizeof memory) == 0;
}

void cltape_mems_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *mem = CLTAPE_RESULT(engine, call, MEM);
    if (!mem || !mem->handle)
        return;
    if (mem->mem.whole.storage || !is_true_description(engine, mem, call)) {
        mem->handle = NULL;
        cltape_engine_refuse(engine, "%s is not here what the trace says it is",
                             cltape_object_label(mem->id).text);
        return;
    }
    const struct cltape_memory *description = &mem->mem.description;
    struct cltape_place *whole = &mem->mem.whole;
    whole->layout = cltape_layout_linear(0, description->size);
    if (description->type == CL_MEM_OBJECT_PIPE || !cltape_layout_is_valid(&whole->layout))
        return;

    const struct cltape_object *parent =
        cltape_object_lookup(engine, description->parent, CLTAPE_MEM);
    struct cltape_allocation *allocation =
        cltape_addresses_allocation(&engine->addresses, description->address);
    if (parent) {
        share_storage(mem, parent, call);
    } else if (allocation && description->type == CL_MEM_OBJECT_BUFFER) {
        whole->storage = &allocation->storage;
        whole->base = description->address - allocation->area.range.begin;
    } else {
        whole->storage = g_new0(struct cltape_storage, 1);
        whole->storage->owner = mem->id;
        if (description->flags & CL_MEM_USE_HOST_PTR)
            note_host_ptr(engine, mem, call);
        if (description->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
            cltape_place_write(whole, CLTAPE_HOST_WRITER, 0);
        else
            cltape_fills_apply(engine, (struct cltape_memory_ref){.mem = mem});
    }
}
