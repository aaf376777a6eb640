#include "replayer/adapt/view_copies.h"

#include "replayer/adapt/chain.h"
#include "replayer/adapt/routes.h"
#include "replayer/engine/operations/events.h"
#include "replayer/engine/operations/parameters.h"
#include "replayer/plan/abilities.h"

struct shadow {
    unsigned references; /* the program's, to its handle */
    cl_mem parent;
    struct cltape_layout in_parent;
    cl_mem packed; /* its bytes, row after row */
    cl_mem image;  /* a further copy of them, or NULL */
    size_t width;
    unsigned maps;
    bool is_mapped_for_writing;
    cl_event last_use;
};

struct use {
    struct shadow *shadow;
    bool writes;
};

static struct shadow *find(const struct cltape_engine *engine, const void *handle)
{
    return engine->adaptation->shadows ? g_hash_table_lookup(engine->adaptation->shadows, handle)
                                       : NULL;
}

static void keep(struct cltape_request *request, struct shadow shadow)
{
    struct cltape_engine *engine = request->engine;
    shadow.references = 1;
    shadow.maps = 0;
    shadow.is_mapped_for_writing = false;
    shadow.last_use = NULL;
    engine->cl->clRetainMemObject(shadow.parent);
    engine->cl->clRetainMemObject(shadow.packed);
    if (!engine->adaptation->shadows)
        engine->adaptation->shadows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(engine->adaptation->shadows, cltape_pointer(request->result),
                        g_memdup2(&shadow, sizeof shadow));
    request->makes_imitation = true;
}

static cl_mem create_packed(struct cltape_request *request, const struct shadow *shadow)
{
    const cl_icd_dispatch *cl = request->engine->cl;
    cl_context context = NULL;
    cl->clGetMemObjectInfo(shadow->parent, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    return cl->clCreateBuffer(context, CL_MEM_READ_WRITE, cltape_layout_size(&shadow->in_parent),
                              NULL, &request->status);
}

static bool shadow_sub_buffer(struct cltape_request *request)
{
    const cl_buffer_region *region = CLTAPE_POINTER(request, buffer_create_info);
    if (!region || !cltape_lacks_alignment(request->pairing, region->origin) ||
        !cltape_engine_adapt(request->engine, "a misaligned sub-buffer is kept as a copy"))
        return false;
    struct shadow shadow = {.parent = CLTAPE_POINTER(request, buffer),
                            .in_parent = cltape_layout_linear(region->origin, region->size)};
    shadow.packed = create_packed(request, &shadow);
    request->result = (uintptr_t)shadow.packed;
    if (shadow.packed)
        keep(request, shadow);
    return true;
}

static bool takes_pitch(const struct cltape_pairing *pairing, uint64_t pixels)
{
    uint64_t alignment = cltape_info_number(&pairing->abilities, CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    return pairing->is_identical || (alignment && pixels % alignment == 0);
}

static bool shadow_plane(struct cltape_request *request, const cl_image_desc *desc)
{
    const cl_image_format *format = CLTAPE_POINTER(request, image_format);
    uint64_t pixel = MAX(
        cltape_image_element_size(format->image_channel_order, format->image_channel_data_type), 1);
    uint64_t row = desc->image_width * pixel, pitch = MAX(desc->image_row_pitch, row);
    const struct shadow *below = find(request->engine, desc->buffer);
    cl_mem_object_type type = 0;
    request->engine->cl->clGetMemObjectInfo(desc->buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (type != CL_MEM_OBJECT_BUFFER || (!below && takes_pitch(request->pairing, pitch / pixel)) ||
        !cltape_engine_adapt(request->engine,
                             "an image in a buffer is kept as a copy, for its pitch"))
        return false;
    struct shadow shadow = {
        .parent = below ? below->parent : desc->buffer,
        .in_parent = {below ? below->in_parent.start : 0, row, desc->image_height, 1, pitch,
                      pitch * desc->image_height},
        .width = desc->image_width,
    };
    shadow.packed = create_packed(request, &shadow);
    if (!shadow.packed)
        return true;
    cl_image_desc plain = {.image_type = desc->image_type,
                           .image_width = desc->image_width,
                           .image_height = desc->image_height};
    struct cltape_request create = *request;
    CLTAPE_WORD(&create, image_desc) = (uintptr_t)&plain;
    cltape_route_delegate(request, &create);
    shadow.image = cltape_pointer(request->result);
    if (shadow.image)
        keep(request, shadow);
    request->engine->cl->clReleaseMemObject(shadow.packed);
    return true;
}

void cltape_shadows_create(struct cltape_request *request)
{
    const cl_image_desc *desc = cltape_pointer(CLTAPE_WORD_OR_0(request, image_desc));
    if (CLTAPE_HAS(request->function, buffer_create_info) && shadow_sub_buffer(request))
        return;
    if (desc && desc->buffer && desc->image_type == CL_MEM_OBJECT_IMAGE2D &&
        shadow_plane(request, desc))
        return;
    cltape_route_follow(request);
    const struct shadow *below = desc ? find(request->engine, desc->buffer) : NULL;
    if (below && request->status == CL_SUCCESS)
        keep(request, *below);
}

void cltape_shadows_count_reference(struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->engine->cl;
    void *handle = cltape_pointer(CLTAPE_WORD_OR_0(request, memobj));
    struct shadow *shadow = find(request->engine, handle);
    cltape_route_follow(request);
    if (!shadow)
        return;
    if (request->function->operation == CLTAPE_OP_RETAIN) {
        shadow->references++;
    } else if (--shadow->references == 0) {
        cl->clReleaseMemObject(shadow->packed);
        cl->clReleaseMemObject(shadow->parent);
        if (shadow->last_use)
            cl->clReleaseEvent(shadow->last_use);
        g_hash_table_remove(request->engine->adaptation->shadows, handle);
    }
}

static void copy_rows(struct cltape_chain *chain, const struct shadow *shadow, bool goes_back)
{
    const struct cltape_layout *layout = &shadow->in_parent;
    const size_t start[3] = {layout->start}, zero[3] = {0},
                 region[3] = {layout->row_size, layout->rows, 1};
    struct cltape_request copy =
        cltape_request_as(chain->original, CLTAPE_ID_clEnqueueCopyBufferRect);
    CLTAPE_WORD(&copy, src_buffer) = (uintptr_t)(goes_back ? shadow->packed : shadow->parent);
    CLTAPE_WORD(&copy, dst_buffer) = (uintptr_t)(goes_back ? shadow->parent : shadow->packed);
    CLTAPE_WORD(&copy, src_origin) = (uintptr_t)(goes_back ? zero : start);
    CLTAPE_WORD(&copy, dst_origin) = (uintptr_t)(goes_back ? start : zero);
    CLTAPE_WORD(&copy, region) = (uintptr_t)region;
    CLTAPE_WORD(&copy, src_row_pitch) = goes_back ? 0 : layout->row_pitch;
    CLTAPE_WORD(&copy, dst_row_pitch) = goes_back ? layout->row_pitch : 0;
    CLTAPE_WORD(&copy, src_slice_pitch) = CLTAPE_WORD(&copy, dst_slice_pitch) = 0;
    cltape_chain_add(chain, &copy, cltape_route_follow);
}

static void copy_pixels(struct cltape_chain *chain, const struct shadow *shadow, bool goes_back)
{
    if (!shadow->image)
        return;
    const size_t zero[3] = {0}, region[3] = {shadow->width, shadow->in_parent.rows, 1};
    struct cltape_request copy =
        cltape_request_as(chain->original, goes_back ? CLTAPE_ID_clEnqueueCopyImageToBuffer
                                                     : CLTAPE_ID_clEnqueueCopyBufferToImage);
    CLTAPE_WORD(&copy, src) = (uintptr_t)(goes_back ? shadow->image : shadow->packed);
    CLTAPE_WORD(&copy, dst) = (uintptr_t)(goes_back ? shadow->packed : shadow->image);
    CLTAPE_WORD(&copy, region) = (uintptr_t)region;
    *(goes_back ? &CLTAPE_WORD(&copy, src_origin) : &CLTAPE_WORD(&copy, dst_origin)) =
        (uintptr_t)zero;
    *(goes_back ? &CLTAPE_WORD(&copy, dst_offset) : &CLTAPE_WORD(&copy, src_offset)) = 0;
    cltape_chain_add(chain, &copy, cltape_route_follow);
}

static void add_use(GArray *uses, const struct cltape_request *request, uint64_t handle,
                    bool writes)
{
    struct use use = {find(request->engine, cltape_pointer(handle)), writes};
    if (use.shadow)
        g_array_append_val(uses, use);
}

static GArray *uses_of(const struct cltape_request *request)
{
    GArray *uses = g_array_new(false, false, sizeof(struct use));
    enum cltape_operation operation = request->function->operation;
    add_use(uses, request, CLTAPE_WORD_OR_0(request, memobj),
            operation == CLTAPE_OP_WRITE || operation == CLTAPE_OP_FILL);
    add_use(uses, request, CLTAPE_WORD_OR_0(request, src), false);
    add_use(uses, request, CLTAPE_WORD_OR_0(request, dst), true);
    const struct cltape_kernel_arg *parameter;
    for (size_t i = 0; (parameter = cltape_parameter_at(request->kernel, i)); i++)
        if (parameter->argument.mem)
            add_use(uses, request, parameter->word, cltape_parameter_writes(parameter));
    return uses;
}

/* Commands that could overlap in the program, each on a part, would undo each other's copies. */
static void follow_last_use(struct cltape_chain *chain, const struct shadow *shadow)
{
    const cl_icd_dispatch *cl = chain->original->engine->cl;
    cl_command_queue queue = NULL;
    if (!shadow->last_use)
        return;
    cl->clGetEventInfo(shadow->last_use, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    if (cltape_events_are_blocking(chain->original->engine) && queue != chain->queue)
        cltape_engine_make_inconclusive(
            chain->original->engine,
            "several queues used the copy of a sub-buffer or image at once");
    else if (!cltape_events_are_blocking(chain->original->engine) &&
             cl->clFlush(queue) == CL_SUCCESS)
        cl->clEnqueueBarrierWithWaitList(chain->queue, 1, &shadow->last_use, NULL);
}

static void before(struct cltape_chain *chain, struct use *use)
{
    const struct cltape_request *request = chain->original;
    struct shadow *shadow = use->shadow;
    follow_last_use(chain, shadow);
    if (request->function->operation == CLTAPE_OP_UNMAP) {
        use->writes = shadow->is_mapped_for_writing;
        shadow->is_mapped_for_writing &= --shadow->maps > 0;
    } else if (!shadow->is_mapped_for_writing) {
        copy_rows(chain, shadow, false);
        copy_pixels(chain, shadow, false);
    }
    if (request->function->operation == CLTAPE_OP_MAP) {
        shadow->maps++;
        shadow->is_mapped_for_writing |= CLTAPE_WORD(request, map_flags) != CL_MAP_READ;
    }
}

static void after(struct cltape_chain *chain, const struct use *use)
{
    const cl_icd_dispatch *cl = chain->original->engine->cl;
    struct shadow *shadow = use->shadow;
    if (use->writes) {
        copy_pixels(chain, shadow, true);
        copy_rows(chain, shadow, true);
    }
    if (shadow->last_use)
        cl->clReleaseEvent(shadow->last_use);
    shadow->last_use = chain->tail;
    if (chain->tail)
        cl->clRetainEvent(chain->tail);
}

void cltape_shadows_surround(struct cltape_request *request, cltape_step step)
{
    g_autoptr(GArray) uses = request->engine->adaptation->shadows ? uses_of(request) : NULL;
    if (!uses || !uses->len) {
        step(request);
        return;
    }
    struct cltape_chain chain = {request, CLTAPE_POINTER(request, command_queue), NULL};
    struct cltape_request command = *request;
    for (guint i = 0; i < uses->len; i++)
        before(&chain, &g_array_index(uses, struct use, i));
    cltape_chain_add(&chain, &command, step);
    request->result = command.result;
    for (guint i = 0; i < uses->len; i++)
        after(&chain, &g_array_index(uses, struct use, i));
    cltape_chain_end(&chain);
}
