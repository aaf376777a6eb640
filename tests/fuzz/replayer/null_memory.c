#include "tests/fuzz/replayer/null_objects.h"

enum {
    LARGEST = 4 << 20
};

static GHashTable *allocations;

/* Copies between the host and packed or strided bytes of an object. */
static void move(const struct cltape_layout *host, uint8_t *base, const struct cltape_layout *own,
                 bool to_host)
{
    uint64_t size = MIN(cltape_layout_size(host), cltape_layout_size(own));
    for (uint64_t at = 0, run, other; at < size; at += MIN(run, other)) {
        uint8_t *theirs = cltape_pointer(cltape_layout_locate(host, at, &run));
        uint8_t *ours = base + cltape_layout_locate(own, at, &other);
        memmove(to_host ? theirs : ours, to_host ? ours : theirs, MIN(run, other));
    }
}

cl_int null_create_mem(struct null_call *request)
{
    struct cltape_memory memory = cltape_memory_requested(&request->call);
    struct null_object *parent = cltape_pointer(memory.parent);
    struct cltape_layout host, whole = cltape_layout_linear(0, memory.size);
    bool has_host = memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) && !parent;
    if (!memory.size || memory.size > LARGEST)
        return CL_INVALID_BUFFER_SIZE;
    if (parent && (parent->type != CLTAPE_MEM || memory.size > parent->memory.size ||
                   memory.offset > parent->memory.size - memory.size))
        return CL_INVALID_VALUE;
    if (has_host && !cltape_call_host_layout(&request->call, &memory, &host))
        return CL_INVALID_HOST_PTR;
    struct null_object *mem = null_object_create(CLTAPE_MEM, request->context);
    mem->memory = memory;
    mem->parent = parent;
    mem->bytes = parent ? parent->bytes + memory.offset : g_malloc0(memory.size);
    if (parent)
        parent->references++;
    if (has_host)
        move(&host, mem->bytes, &whole, false);
    request->result = (uintptr_t)mem;
    return CL_SUCCESS;
}

cl_int null_transfer(struct null_call *request)
{
    const struct null_object *mem = NULL_OBJECT(request, memobj);
    struct cltape_layout host, own;
    if (!cltape_call_object_layout(&request->call, CLTAPE_SIDE_ONLY, &mem->memory, NULL, &own) ||
        !cltape_call_host_layout(&request->call, &mem->memory, &host))
        return CL_INVALID_VALUE;
    move(&host, mem->bytes, &own, request->call.function->operation == CLTAPE_OP_READ);
    return CL_SUCCESS;
}

cl_int null_map(struct null_call *request)
{
    const struct null_object *mem = NULL_OBJECT(request, memobj);
    size_t *row_pitch = NULL_POINTER(request, row_pitch),
           *slice_pitch = NULL_POINTER(request, slice_pitch);
    struct cltape_layout own;
    if (!mem)
        return CL_SUCCESS;
    if (!cltape_call_object_layout(&request->call, CLTAPE_SIDE_ONLY, &mem->memory, NULL, &own) ||
        CLTAPE_HAS(request->call.function, region) != !!mem->memory.element_size ||
        (mem->memory.element_size && !row_pitch))
        return CL_INVALID_VALUE;
    if (row_pitch)
        *row_pitch = own.row_pitch;
    if (slice_pitch)
        *slice_pitch =
            mem->memory.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? own.row_pitch : own.slice_pitch;
    request->result = (uintptr_t)(mem->bytes + own.start);
    return CL_SUCCESS;
}

cl_int null_allocate(struct null_call *request)
{
    uint64_t size = CLTAPE_ARG_NUMBER(&request->call, size);
    if (!size || size > LARGEST)
        return CL_INVALID_BUFFER_SIZE;
    allocations = allocations ? allocations : g_hash_table_new_full(NULL, NULL, g_free, NULL);
    request->result = (uintptr_t)g_malloc0(size);
    g_hash_table_add(allocations, cltape_pointer(request->result));
    return CL_SUCCESS;
}

cl_int null_free(struct null_call *request)
{
    const struct cltape_value *pointers = CLTAPE_ARG(&request->call, svm_pointers);
    if (!allocations || NULL_POINTER(request, pfn_free_func))
        return CL_SUCCESS;
    g_hash_table_remove(allocations, NULL_POINTER(request, ptr));
    for (size_t i = 0; i < cltape_value_length(pointers); i++)
        g_hash_table_remove(allocations, cltape_pointer(pointers->items[i].number));
    return CL_SUCCESS;
}

/* Makes a copy or a fill through pointers. */
cl_int null_touch(struct null_call *request)
{
    uint8_t *to = NULL_POINTER(request, ptr), *from = NULL_POINTER(request, src_ptr);
    uint64_t size = CLTAPE_ARG_NUMBER(&request->call, size);
    if (!CLTAPE_HAS(request->call.function, ptr))
        return CL_SUCCESS;
    if (!to || size > LARGEST || (!from && CLTAPE_HAS(request->call.function, src_ptr)))
        return CL_INVALID_VALUE;
    if (from)
        memmove(to, from, size);
    else
        memset(to, 0, size);
    return CL_SUCCESS;
}
