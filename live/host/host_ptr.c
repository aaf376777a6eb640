/* A program that gives CL_MEM_USE_HOST_PTR counts on maps to bring that memory up to date, and to
 * return it. Once a rule has made the buffer a copy, a map becomes a read and an unmap a write. */
#include "live/host/live.h"
#include "quirks/routes.h"

struct imitated_mapping {
    size_t offset, size;
    bool writes;
};

static GMutex lock; /* for the mappings */

static bool clears_host_ptr(const struct cltape_request *request)
{
    CLTAPE_FOR_EACH_RULE (rule, cltape_request_quirks(request), CLTAPE_KEY_BIT(clear_mem_flags))
        CLTAPE_FOR_EACH_SETTING (setting, rule, clear_mem_flags)
            if (setting->number & CLTAPE_WORD(request, flags) & CL_MEM_USE_HOST_PTR)
                return true;
    return false;
}

/* Returns the host memory that a new buffer will seem to use, or NULL. */
static uint8_t *find_host_ptr(const struct cltape_request *request)
{
    if (!CLTAPE_HAS(request->function, buffer_create_info))
        return clears_host_ptr(request) ? cltape_pointer(CLTAPE_WORD_OR_0(request, host_ptr))
                                        : NULL;
    g_autoptr(cltape_live_object) parent = cltape_live_object_find(CLTAPE_POINTER(request, buffer));
    const cl_buffer_region *region = CLTAPE_POINTER(request, buffer_create_info);
    return parent && parent->host_ptr && region ? parent->host_ptr + region->origin : NULL;
}

void cltape_live_create_mem(struct cltape_request *request)
{
    uint8_t *host_ptr = find_host_ptr(request);
    if (host_ptr && CLTAPE_HAS(request->function, image_format)) {
        cltape_live_say("warning: images keep CL_MEM_USE_HOST_PTR, since the program may count on "
                        "their host memory");
        cltape_live_ops.send(request);
        return;
    }
    /* A map for writing must show what the buffer holds, and that takes a read. */
    bool is_write_only = host_ptr && CLTAPE_WORD(request, flags) & CL_MEM_HOST_WRITE_ONLY;
    if (is_write_only)
        CLTAPE_WORD(request, flags) &= ~(uint64_t)CL_MEM_HOST_WRITE_ONLY;
    cltape_actions_apply(request);
    g_autoptr(cltape_live_object) mem =
        host_ptr ? cltape_live_object_find(cltape_pointer(request->result)) : NULL;
    if (mem) {
        mem->host_ptr = host_ptr;
        mem->is_host_write_only = is_write_only;
        mem->mappings = g_array_new(false, false, sizeof(struct imitated_mapping));
    }
}

static void transfer(struct cltape_request *request, enum cltape_function_id function,
                     const struct cltape_live_object *mem, struct imitated_mapping mapping)
{
    struct cltape_request other = cltape_request_as(request, function);
    if (CLTAPE_HAS(other.function, buffer)) {
        CLTAPE_WORD(&other, buffer) = (uintptr_t)mem->handle;
        CLTAPE_WORD(&other, offset) = mapping.offset;
        CLTAPE_WORD(&other, size) = mapping.size;
        CLTAPE_WORD(&other, ptr) = (uintptr_t)(mem->host_ptr + mapping.offset);
    }
    cltape_actions_apply(&other);
    request->status = other.status;
}

static void map(struct cltape_request *request, struct cltape_live_object *mem)
{
    struct imitated_mapping mapping = {CLTAPE_WORD(request, offset), CLTAPE_WORD(request, size),
                                       CLTAPE_WORD(request, map_flags) != CL_MAP_READ};
    /* Programs fill their memory first, and then map it like this only to announce that. */
    bool is_discarded = CLTAPE_WORD(request, map_flags) == CL_MAP_WRITE_INVALIDATE_REGION;
    transfer(request,
             is_discarded ? CLTAPE_ID_clEnqueueMarkerWithWaitList : CLTAPE_ID_clEnqueueReadBuffer,
             mem, mapping);
    if (is_discarded && request->status == CL_SUCCESS && CLTAPE_WORD(request, blocking))
        request->status = request->host->cl->clFinish(CLTAPE_POINTER(request, command_queue));
    if (request->status != CL_SUCCESS)
        return;
    request->result = (uintptr_t)(mem->host_ptr + mapping.offset);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    g_array_append_val(mem->mappings, mapping);
}

static bool take_mapping(struct cltape_live_object *mem, const void *pointer,
                         struct imitated_mapping *mapping)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    for (guint i = mem->mappings->len; i-- > 0;) {
        *mapping = g_array_index(mem->mappings, struct imitated_mapping, i);
        if (mem->host_ptr + mapping->offset == pointer)
            return g_array_remove_index(mem->mappings, i);
    }
    return false;
}

void cltape_live_map(struct cltape_request *request)
{
    enum cltape_function_id id = request->function->id;
    g_autoptr(cltape_live_object) mem =
        id == CLTAPE_ID_clEnqueueMapBuffer || id == CLTAPE_ID_clEnqueueUnmapMemObject
            ? cltape_live_object_find(cltape_pointer(request->words[1]))
            : NULL;
    struct imitated_mapping mapping;
    if (mem && mem->host_ptr && id == CLTAPE_ID_clEnqueueMapBuffer)
        map(request, mem);
    else if (mem && mem->host_ptr &&
             take_mapping(mem, CLTAPE_POINTER(request, mapped_ptr), &mapping))
        transfer(request,
                 mapping.writes ? CLTAPE_ID_clEnqueueWriteBuffer
                                : CLTAPE_ID_clEnqueueMarkerWithWaitList,
                 mem, mapping);
    else
        cltape_actions_apply(request);
}
