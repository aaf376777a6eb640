#include "replayer/observers/guards.h"

#include <string.h>

enum {
    GUARD_UNIT = 64 << 10, /* a multiple of any device's alignment */
    LARGEST_GUARD = 4 << 20,
    BYTES_FOR_AN_ITEM = 16,

    /* From here on, bytes make modest numbers of each real type. */
    FIRST_GUARD_BYTE = 0x3b,
    GUARD_BYTES = 8,
};

bool cltape_guarded_buffer_create(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                                  const uint8_t *bytes, size_t index, uint64_t work_items,
                                  struct cltape_guarded_buffer *guarded)
{
    size_t size = ref.mem->mem.description.size;
    size_t wanted = MAX(size, MIN(work_items, LARGEST_GUARD) * BYTES_FOR_AN_ITEM);
    size_t guard = MIN(wanted / GUARD_UNIT * GUARD_UNIT + GUARD_UNIT, LARGEST_GUARD);
    *guarded = (struct cltape_guarded_buffer){
        .whole = {{.type = CL_MEM_OBJECT_BUFFER, .size = size + 2 * guard}, .is_direct = true},
        .guard_size = guard,
        .guard_byte = (uint8_t)(FIRST_GUARD_BYTE + index % GUARD_BYTES),
    };
    g_autofree uint8_t *whole = g_try_malloc(size + 2 * guard);
    if (!whole)
        return false;
    memset(whole, guarded->guard_byte, guard);
    memcpy(whole + guard, bytes, size);
    memset(whole + guard + size, guarded->guard_byte, guard);

    const cl_icd_dispatch *cl = engine->cl;
    cl_context context = NULL;
    cl->clGetMemObjectInfo(ref.mem->handle, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    guarded->whole.handle = cl->clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                               size + 2 * guard, whole, NULL);
    if (!guarded->whole.handle)
        return false;
    guarded->inside =
        cl->clCreateSubBuffer(guarded->whole.handle, CL_MEM_READ_WRITE,
                              CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){guard, size}, NULL);
    if (!guarded->inside)
        cl->clReleaseMemObject(guarded->whole.handle);
    return guarded->inside;
}

/* `offset` is where the guard lies, from the start of the bytes between the guards. */
static void compare_guard(const struct cltape_guarded_buffer *guarded, const uint8_t *inside,
                          int64_t offset, struct cltape_overrun *overrun)
{
    const uint8_t *guard = inside + offset;
    if (*guard == guarded->guard_byte && memcmp(guard, guard + 1, guarded->guard_size - 1) == 0)
        return;
    for (int64_t at = offset; at < offset + (int64_t)guarded->guard_size; at++) {
        if (inside[at] == guarded->guard_byte)
            continue;
        overrun->first = overrun->bytes++ ? overrun->first : at;
        overrun->last = at;
    }
}

bool cltape_guarded_buffer_finish(const struct cltape_engine *engine,
                                  struct cltape_guarded_buffer *guarded, uint8_t *bytes,
                                  struct cltape_overrun *overrun)
{
    size_t guard = guarded->guard_size, size = guarded->whole.description.size - 2 * guard;
    engine->cl->clReleaseMemObject(g_steal_pointer(&guarded->inside));
    g_autofree uint8_t *whole = g_malloc(size + 2 * guard);
    bool is_read = cltape_driver_memory_read(engine->cl, &guarded->whole, whole);
    engine->cl->clReleaseMemObject(guarded->whole.handle);
    if (!is_read)
        return false;
    memcpy(bytes, whole + guard, size);
    compare_guard(guarded, whole + guard, -(int64_t)guard, overrun);
    compare_guard(guarded, whole + guard, (int64_t)size, overrun);
    return true;
}
