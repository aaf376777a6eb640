/* Views into a buffer that this device cannot make: a sub-buffer at an offset that it finds
 * misaligned, or an image with a pitch that it does not take. Such a view becomes an object of its
 * own. Its bytes are copied from the buffer before each command that uses it, and back after each
 * command that may write it. So the buffer is always up to date, and the view is not. */
#include "replayer/adapt/steps.h"

#include "quirks/routes.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/plan/abilities.h"

struct view_copy {
    unsigned references; /* that the program holds */
    cl_mem parent;
    struct cltape_layout in_parent;
    cl_mem packed; /* its bytes, row after row */
    cl_mem image;  /* for an image, a second copy of them; or NULL */
    size_t width;
    unsigned maps;
    bool is_mapped_for_writing;
    cl_event last_use;
};

struct view_use {
    struct view_copy *view;
    bool writes;
};

static struct view_copy *find(const struct cltape_request *request, const void *handle)
{
    GHashTable *views = cltape_host_engine(request->host)->adaptation->view_copies;
    return views ? g_hash_table_lookup(views, handle) : NULL;
}

static void add_view(struct cltape_request *request, struct view_copy view)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    view.references = 1;
    view.maps = 0;
    view.is_mapped_for_writing = false;
    view.last_use = NULL;
    engine->cl->clRetainMemObject(view.parent);
    engine->cl->clRetainMemObject(view.packed);
    if (!engine->adaptation->view_copies)
        engine->adaptation->view_copies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(engine->adaptation->view_copies, cltape_pointer(request->result),
                        g_memdup2(&view, sizeof view));
    request->makes_imitation = true;
}

static cl_mem create_packed(struct cltape_request *request, const struct view_copy *view)
{
    const cl_icd_dispatch *cl = request->host->cl;
    cl_context context = NULL;
    cl->clGetMemObjectInfo(view->parent, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    return cl->clCreateBuffer(context, CL_MEM_READ_WRITE, cltape_layout_size(&view->in_parent),
                              NULL, &request->status);
}

static bool copy_sub_buffer(struct cltape_request *request)
{
    const cl_buffer_region *region = CLTAPE_POINTER(request, buffer_create_info);
    if (!region || !cltape_lacks_alignment(cltape_request_pairing(request), region->origin) ||
        !cltape_engine_adapt(cltape_host_engine(request->host),
                             "a misaligned sub-buffer is kept as a copy"))
        return false;
    struct view_copy view = {.parent = CLTAPE_POINTER(request, buffer),
                             .in_parent = cltape_layout_linear(region->origin, region->size)};
    view.packed = create_packed(request, &view);
    request->result = (uintptr_t)view.packed;
    if (view.packed)
        add_view(request, view);
    return true;
}

static bool takes_pitch(const struct cltape_pairing *pairing, uint64_t pixels)
{
    uint64_t alignment = cltape_info_number(&pairing->abilities, CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    return pairing->is_identical || (alignment && pixels % alignment == 0);
}

static bool copy_image(struct cltape_request *request, const cl_image_desc *desc)
{
    const cl_image_format *format = CLTAPE_POINTER(request, image_format);
    uint64_t pixel = MAX(
        cltape_image_element_size(format->image_channel_order, format->image_channel_data_type), 1);
    uint64_t row = desc->image_width * pixel, pitch = MAX(desc->image_row_pitch, row);
    const struct view_copy *below = find(request, desc->buffer);
    cl_mem_object_type type = 0;
    request->host->cl->clGetMemObjectInfo(desc->buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (type != CL_MEM_OBJECT_BUFFER ||
        (!below && takes_pitch(cltape_request_pairing(request), pitch / pixel)) ||
        !cltape_engine_adapt(cltape_host_engine(request->host),
                             "an image in a buffer is kept as a copy, for its pitch"))
        return false;
    struct view_copy view = {
        .parent = below ? below->parent : desc->buffer,
        .in_parent = {below ? below->in_parent.start : 0, row, desc->image_height, 1, pitch,
                      pitch * desc->image_height},
        .width = desc->image_width,
    };
    view.packed = create_packed(request, &view);
    if (!view.packed)
        return true;
    cl_image_desc plain = {.image_type = desc->image_type,
                           .image_width = desc->image_width,
                           .image_height = desc->image_height};
    struct cltape_request create = *request;
    CLTAPE_WORD(&create, image_desc) = (uintptr_t)&plain;
    cltape_route_delegate(request, &create);
    view.image = cltape_pointer(request->result);
    if (view.image)
        add_view(request, view);
    request->host->cl->clReleaseMemObject(view.packed);
    return true;
}

void cltape_view_copies_create(struct cltape_request *request)
{
    const cl_image_desc *desc = cltape_pointer(CLTAPE_WORD_OR_0(request, image_desc));
    if (CLTAPE_HAS(request->function, buffer_create_info) && copy_sub_buffer(request))
        return;
    if (desc && desc->buffer && desc->image_type == CL_MEM_OBJECT_IMAGE2D &&
        copy_image(request, desc))
        return;
    cltape_route_follow(request);
    const struct view_copy *below = desc ? find(request, desc->buffer) : NULL;
    if (below && request->status == CL_SUCCESS)
        add_view(request, *below);
}

void cltape_view_copies_count_reference(struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->host->cl;
    void *handle = cltape_pointer(CLTAPE_WORD_OR_0(request, memobj));
    struct view_copy *view = find(request, handle);
    cltape_route_follow(request);
    if (!view)
        return;
    if (request->function->operation == CLTAPE_OP_RETAIN) {
        view->references++;
    } else if (--view->references == 0) {
        cl->clReleaseMemObject(view->packed);
        cl->clReleaseMemObject(view->parent);
        if (view->last_use)
            cl->clReleaseEvent(view->last_use);
        g_hash_table_remove(cltape_host_engine(request->host)->adaptation->view_copies, handle);
    }
}

static void copy_rows(struct cltape_chain *chain, const struct view_copy *view, bool goes_back)
{
    const struct cltape_layout *layout = &view->in_parent;
    const size_t start[3] = {layout->start}, zero[3] = {0},
                 region[3] = {layout->row_size, layout->rows, 1};
    struct cltape_request copy =
        cltape_request_as(chain->original, CLTAPE_ID_clEnqueueCopyBufferRect);
    CLTAPE_WORD(&copy, src_buffer) = (uintptr_t)(goes_back ? view->packed : view->parent);
    CLTAPE_WORD(&copy, dst_buffer) = (uintptr_t)(goes_back ? view->parent : view->packed);
    CLTAPE_WORD(&copy, src_origin) = (uintptr_t)(goes_back ? zero : start);
    CLTAPE_WORD(&copy, dst_origin) = (uintptr_t)(goes_back ? start : zero);
    CLTAPE_WORD(&copy, region) = (uintptr_t)region;
    CLTAPE_WORD(&copy, src_row_pitch) = goes_back ? 0 : layout->row_pitch;
    CLTAPE_WORD(&copy, dst_row_pitch) = goes_back ? layout->row_pitch : 0;
    CLTAPE_WORD(&copy, src_slice_pitch) = CLTAPE_WORD(&copy, dst_slice_pitch) = 0;
    cltape_chain_add(chain, &copy, cltape_route_follow);
}

static void copy_pixels(struct cltape_chain *chain, const struct view_copy *view, bool goes_back)
{
    if (!view->image)
        return;
    const size_t zero[3] = {0}, region[3] = {view->width, view->in_parent.rows, 1};
    struct cltape_request copy =
        cltape_request_as(chain->original, goes_back ? CLTAPE_ID_clEnqueueCopyImageToBuffer
                                                     : CLTAPE_ID_clEnqueueCopyBufferToImage);
    CLTAPE_WORD(&copy, src) = (uintptr_t)(goes_back ? view->image : view->packed);
    CLTAPE_WORD(&copy, dst) = (uintptr_t)(goes_back ? view->packed : view->image);
    CLTAPE_WORD(&copy, region) = (uintptr_t)region;
    *(goes_back ? &CLTAPE_WORD(&copy, src_origin) : &CLTAPE_WORD(&copy, dst_origin)) =
        (uintptr_t)zero;
    *(goes_back ? &CLTAPE_WORD(&copy, dst_offset) : &CLTAPE_WORD(&copy, src_offset)) = 0;
    cltape_chain_add(chain, &copy, cltape_route_follow);
}

static void add_use(GArray *uses, const struct cltape_request *request, uint64_t handle,
                    bool writes)
{
    struct view_use use = {find(request, cltape_pointer(handle)), writes};
    if (use.view)
        g_array_append_val(uses, use);
}

static GArray *uses_of(const struct cltape_request *request)
{
    GArray *uses = g_array_new(false, false, sizeof(struct view_use));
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

/* Two commands may use different parts of a view at once. Here each copies the whole view, and
 * would undo the other's work, so they must run in turn. */
static void follow_last_use(struct cltape_chain *chain, const struct view_copy *view)
{
    const cl_icd_dispatch *cl = chain->original->host->cl;
    struct cltape_engine *engine = cltape_host_engine(chain->original->host);
    cl_command_queue queue = NULL;
    if (!view->last_use)
        return;
    cl->clGetEventInfo(view->last_use, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    if (cltape_events_are_blocking(engine) && queue != chain->queue)
        cltape_engine_make_inconclusive(
            engine, "several queues used the copy of a sub-buffer or image at once");
    else if (!cltape_events_are_blocking(engine) && cl->clFlush(queue) == CL_SUCCESS)
        cl->clEnqueueBarrierWithWaitList(chain->queue, 1, &view->last_use, NULL);
}

static void copy_in(struct cltape_chain *chain, struct view_use *use)
{
    const struct cltape_request *request = chain->original;
    struct view_copy *view = use->view;
    follow_last_use(chain, view);
    if (request->function->operation == CLTAPE_OP_UNMAP) {
        use->writes = view->is_mapped_for_writing;
        view->is_mapped_for_writing &= --view->maps > 0;
    } else if (!view->is_mapped_for_writing) {
        copy_rows(chain, view, false);
        copy_pixels(chain, view, false);
    }
    if (request->function->operation == CLTAPE_OP_MAP) {
        view->maps++;
        view->is_mapped_for_writing |= CLTAPE_WORD(request, map_flags) != CL_MAP_READ;
    }
}

static void copy_out(struct cltape_chain *chain, const struct view_use *use)
{
    const cl_icd_dispatch *cl = chain->original->host->cl;
    struct view_copy *view = use->view;
    if (use->writes) {
        copy_pixels(chain, view, true);
        copy_rows(chain, view, true);
    }
    if (view->last_use)
        cl->clReleaseEvent(view->last_use);
    view->last_use = chain->tail;
    if (chain->tail)
        cl->clRetainEvent(chain->tail);
}

void cltape_view_copies_surround(struct cltape_request *request, cltape_step step)
{
    g_autoptr(GArray) uses =
        cltape_host_engine(request->host)->adaptation->view_copies ? uses_of(request) : NULL;
    if (!uses || !uses->len) {
        step(request);
        return;
    }
    struct cltape_chain chain = {request, CLTAPE_POINTER(request, command_queue), NULL};
    struct cltape_request command = *request;
    for (guint i = 0; i < uses->len; i++)
        copy_in(&chain, &g_array_index(uses, struct view_use, i));
    cltape_chain_add(&chain, &command, step);
    request->result = command.result;
    for (guint i = 0; i < uses->len; i++)
        copy_out(&chain, &g_array_index(uses, struct view_use, i));
    cltape_chain_end(&chain);
}
