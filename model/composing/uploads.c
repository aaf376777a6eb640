#include "model/composing/uploads.h"

#include <glib.h>

struct cltape_call cltape_call_on_queue(enum cltape_function_id function, cltape_id queue)
{
    struct cltape_call call = cltape_call_recast(&(struct cltape_call){0}, function);
    CLTAPE_SET_ARG(&call, command_queue, cltape_handle(queue));
    return call;
}

static uint64_t size_of(const struct cltape_value *contents)
{
    return contents->type == CLTAPE_VALUE_DATA ? contents->number : contents->count;
}

/* The addresses are pages apart, so that an exported program gets a block of memory for each. */
static uint64_t take_host_memory(struct cltape_uploader *uploader, uint64_t size)
{
    const uint64_t page = 4096;
    uint64_t address = uploader->free_address;
    uploader->free_address += (size / page + 2) * page;
    return address;
}

static void add_contents(struct cltape_uploader *uploader, enum cltape_record_type type,
                         uint64_t ticket, cltape_id object, struct cltape_layout layout,
                         const struct cltape_value *contents)
{
    struct cltape_value span[] = {cltape_number(0), cltape_number(size_of(contents))};
    struct cltape_value fields[] = {
        cltape_number(ticket),
        cltape_handle(object),
        cltape_number(0),
        cltape_numbers_pack(&uploader->composer->arena, &layout, CLTAPE_LAYOUT_FIELD_COUNT),
        cltape_list_of(span, G_N_ELEMENTS(span)),
        *contents,
    };
    cltape_composer_add(uploader->composer, type, cltape_list_of(fields, G_N_ELEMENTS(fields)));
}

static enum cltape_function_id transfer_function(const struct cltape_memory *memory,
                                                 const struct cltape_function *creator, bool writes)
{
    if (cltape_id_type(memory->id) == CLTAPE_ALLOCATION)
        return creator->id == CLTAPE_ID_clSVMAlloc ? CLTAPE_ID_clEnqueueSVMMemcpy
                                                   : CLTAPE_ID_clEnqueueMemcpyINTEL;
    if (memory->element_size)
        return writes ? CLTAPE_ID_clEnqueueWriteImage : CLTAPE_ID_clEnqueueReadImage;
    return writes ? CLTAPE_ID_clEnqueueWriteBuffer : CLTAPE_ID_clEnqueueReadBuffer;
}

uint64_t cltape_uploader_transfer(struct cltape_uploader *uploader, cltape_id queue,
                                  const struct cltape_memory *memory,
                                  const struct cltape_function *creator,
                                  const struct cltape_value *contents)
{
    struct cltape_composer *composer = uploader->composer;
    struct cltape_call call =
        cltape_call_on_queue(transfer_function(memory, creator, contents), queue);
    uint64_t host = take_host_memory(uploader, memory->size);
    bool fills_allocation = contents && CLTAPE_HAS(call.function, src_ptr);
    struct cltape_value origin[] = {cltape_number(0), cltape_number(0), cltape_number(0)};
    call.ticket = uploader->free_ticket++;
    CLTAPE_SET_ARG(&call, memobj, cltape_handle(memory->id));
    CLTAPE_SET_ARG(&call, blocking, cltape_number(CL_TRUE));
    CLTAPE_SET_ARG(&call, size, cltape_number(memory->size));
    CLTAPE_SET_ARG(&call, origin, cltape_list_of(origin, G_N_ELEMENTS(origin)));
    CLTAPE_SET_ARG(
        &call, region,
        cltape_numbers_pack(&composer->arena, memory->extent, G_N_ELEMENTS(memory->extent)));
    CLTAPE_SET_ARG(&call, ptr, cltape_address(fills_allocation ? memory->address : host));
    CLTAPE_SET_ARG(&call, src_ptr, cltape_address(fills_allocation ? host : memory->address));
    struct cltape_layout layout = cltape_layout_linear(host, memory->size);
    if (memory->element_size)
        cltape_call_host_layout(&call, memory, &layout);
    if (contents) {
        add_contents(uploader, CLTAPE_RECORD_INPUT, call.ticket, memory->id, layout, contents);
        return cltape_composer_add_call(composer, &call);
    }
    call.flags = CLTAPE_CALL_EXCLUSIVE;
    uint64_t number = cltape_composer_add_call(composer, &call);
    g_autofree uint8_t *bytes = g_malloc0(memory->size);
    struct cltape_value zeroes = cltape_bytes(bytes, memory->size);
    add_contents(uploader, CLTAPE_RECORD_OUTPUT, call.ticket, memory->id, layout, &zeroes);
    return number;
}

void cltape_creation_set_host_ptr(struct cltape_arena *arena, struct cltape_call *creation,
                                  uint64_t address)
{
    struct cltape_value desc = cltape_value_copy(arena, CLTAPE_ARG(creation, image_desc));
    if (cltape_value_length(&desc))
        desc.items[CLTAPE_DESC_ROW_PITCH] = desc.items[CLTAPE_DESC_SLICE_PITCH] = cltape_number(0);
    CLTAPE_SET_ARG(creation, image_desc, desc);
    CLTAPE_SET_ARG(creation, row_pitch, cltape_number(0));
    CLTAPE_SET_ARG(creation, slice_pitch, cltape_number(0));
    CLTAPE_SET_ARG(creation, ptr, cltape_address(address));
    uint64_t flags = CLTAPE_ARG_NUMBER(creation, flags) & ~(uint64_t)CL_MEM_COPY_HOST_PTR;
    bool copies = address && !(flags & CL_MEM_USE_HOST_PTR);
    CLTAPE_SET_ARG(creation, flags, cltape_number(copies ? flags | CL_MEM_COPY_HOST_PTR : flags));
}

void cltape_uploader_fill(struct cltape_uploader *uploader, struct cltape_call *creation,
                          const struct cltape_value *contents)
{
    uint64_t host = take_host_memory(uploader, size_of(contents));
    cltape_creation_set_host_ptr(&uploader->composer->arena, creation, host);
    creation->ticket = uploader->free_ticket++;
    add_contents(uploader, CLTAPE_RECORD_INPUT, creation->ticket, 0,
                 cltape_layout_linear(host, size_of(contents)), contents);
}

void cltape_uploader_fill_in_place(struct cltape_uploader *uploader, struct cltape_call *creation,
                                   const struct cltape_memory *memory,
                                   const struct cltape_value *contents)
{
    struct cltape_layout layout;
    creation->ticket = uploader->free_ticket++;
    if (cltape_call_host_layout(creation, memory, &layout))
        add_contents(uploader, CLTAPE_RECORD_INPUT, creation->ticket, 0, layout, contents);
}
