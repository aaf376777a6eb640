#include "replayer/oclgrind/simulator.h"

#include "format/base/hash.h"
#include "format/call/record.h"

#include <string.h>

static bool refused(cl_int status, const char *what, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "Oclgrind refuses %s with %s", what,
                       cltape_status_label(status).text);
}

/* Returns the memory with only its first bytes, or its first rows or slices. */
static struct cltape_memory shorten(struct cltape_memory memory, uint64_t largest)
{
    if (!largest || memory.size <= largest)
        return memory;
    uint64_t *outer = &memory.extent[memory.extent[2] > 1 ? 2 : memory.extent[1] > 1];
    uint64_t unit = memory.element_size ? memory.size / *outer : 1;
    *outer = MAX(largest / unit, 1);
    memory.size = *outer * unit;
    return memory;
}

static bool create_object(const struct cltape_simulator *simulator, cl_context context,
                          struct cltape_memory memory, struct cltape_driver_memory *object)
{
    memory.type = memory.type ? memory.type : CL_MEM_OBJECT_BUFFER;
    cl_mem_flags flags = memory.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    *object = (struct cltape_driver_memory){
        memory, cltape_driver_memory_create(simulator->cl, context, &memory, flags),
        .is_direct = true};
    return object->handle;
}

/* The order gives each object the number that launch_control.h and launch.h expect. */
static bool create_objects(struct cltape_simulator *simulator, cl_context context,
                           struct cltape_error *error)
{
    const struct cltape_launch *launch = simulator->launch;
    uint64_t counts[3],
        groups = MIN(cltape_launch_count_groups(launch, counts), CLTAPE_MOST_GROUPS);
    struct cltape_memory control = {.size = offsetof(struct cltape_launch_control, groups) +
                                            groups * sizeof(struct cltape_chosen_group)};
    if (!create_object(simulator, context, control, &simulator->control_object))
        return CLTAPE_FAIL(error, "Oclgrind cannot make a buffer");
    for (guint i = 0; i < launch->arguments->len; i++) {
        struct cltape_memory memory = cltape_launch_argument(launch, i)->memory;
        if (cltape_launch_has_object_at(launch, i) &&
            !create_object(simulator, context, shorten(memory, simulator->largest_object),
                           &simulator->objects[i]))
            return CLTAPE_FAIL(error, "Oclgrind cannot make an object like %s",
                               cltape_object_label(memory.id).text);
    }
    return true;
}

static cl_int set_memory(const struct cltape_simulator *simulator, cl_uint index)
{
    const struct cltape_launch_argument *argument =
        cltape_launch_argument(simulator->launch, index);
    const struct cltape_driver_memory *object = &simulator->objects[argument->first];
    cl_kernel_arg_address_qualifier space = 0;
    simulator->cl->clGetKernelArgInfo(simulator->kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                      sizeof space, &space, NULL);
    cl_int status = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? CL_INVALID_ARG_VALUE : CL_SUCCESS;
    cl_mem mem = object->handle;
    cl_buffer_region rest = {argument->number, object->description.size - argument->number};
    if (!status && argument->number)
        mem =
            simulator->cl->clCreateSubBuffer(mem, 0, CL_BUFFER_CREATE_TYPE_REGION, &rest, &status);
    return status ? status
                  : simulator->cl->clSetKernelArg(simulator->kernel, index, sizeof mem, &mem);
}

static cl_int set_argument(const struct cltape_simulator *simulator, cl_context context,
                           cl_uint index)
{
    const cl_icd_dispatch *cl = simulator->cl;
    const struct cltape_launch_argument *argument =
        cltape_launch_argument(simulator->launch, index);
    uint64_t number = simulator->control->arguments[index] = argument->number;
    if (argument->memory.id)
        return set_memory(simulator, index);
    if (!argument->is_sampler)
        return cl->clSetKernelArg(simulator->kernel, index, number,
                                  argument->bytes ? g_bytes_get_data(argument->bytes, NULL) : NULL);
    cl_int status;
    cl_sampler sampler = cl->clCreateSampler(
        context, number & CLTAPE_SAMPLER_NORMALISES,
        CL_ADDRESS_NONE + (cl_uint)(number & CLTAPE_SAMPLER_ADDRESSING) / 2,
        number & CLTAPE_SAMPLER_FILTERS ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    return status ? status : cl->clSetKernelArg(simulator->kernel, index, sizeof sampler, &sampler);
}

static struct cltape_launch_control *create_control(const struct cltape_launch *launch)
{
    struct cltape_launch_control *control = g_new0(struct cltape_launch_control, 1);
    control->work_dim = launch->work_dim;
    memcpy(control->global_offset, launch->global_offset, sizeof control->global_offset);
    memcpy(control->global_size, launch->global_size, sizeof control->global_size);
    memcpy(control->local_size, launch->local_size, sizeof control->local_size);
    cltape_launch_count_groups(launch, control->group_count);
    control->first_marked = UINT64_MAX;
    return control;
}

bool cltape_simulator_open(struct cltape_simulator *simulator, const struct cltape_value *module,
                           struct cltape_error *error)
{
    const cl_icd_dispatch *cl = simulator->cl;
    cl_int status;
    cl_context context = cl->clCreateContext(NULL, 1, &simulator->device, NULL, NULL, &status);
    if (!context ||
        !(simulator->queue = cl->clCreateCommandQueue(context, simulator->device, 0, &status)))
        return refused(status, "a context", error);
    simulator->control = create_control(simulator->launch);
    if (!create_objects(simulator, context, error))
        return false;
    const uint8_t *bitcode = module->bytes;
    cl_program program = cl->clCreateProgramWithBinary(context, 1, &simulator->device,
                                                       &module->count, &bitcode, NULL, &status);
    if (!program || cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
        return CLTAPE_FAIL(error, "Oclgrind cannot read the inspector's bitcode; build cltape with "
                                  "the release of LLVM that Oclgrind has");
    if (!(simulator->kernel = cl->clCreateKernel(program, simulator->launch->kernel, &status)))
        return refused(status, "the kernel", error);
    for (cl_uint i = 0; i < simulator->launch->arguments->len; i++)
        if ((status = set_argument(simulator, context, i)))
            return refused(status, "an argument", error);
    return true;
}

static GBytes *find_entry(const struct cltape_simulator *simulator, enum cltape_log_kind kind,
                          size_t index)
{
    return cltape_log_find(simulator->snapshot, kind,
                           cltape_argument_key(simulator->launch->call, index));
}

bool cltape_simulator_may_read_unwritten(const struct cltape_simulator *simulator, size_t index)
{
    return cltape_launch_has_object_at(simulator->launch, index) &&
           find_entry(simulator, CLTAPE_LOG_UNWRITTEN, index);
}

/* Changes those of an object's unwritten bytes that have one value. */
static void replace_unwritten(const struct cltape_simulator *simulator, size_t index,
                              uint8_t *bytes, uint8_t from, uint8_t to)
{
    GBytes *entry = find_entry(simulator, CLTAPE_LOG_UNWRITTEN, index);
    size_t entry_size = 0, size = simulator->objects[index].description.size;
    const uint8_t *spans = entry ? g_bytes_get_data(entry, &entry_size) : NULL;
    struct cltape_span span;
    for (size_t done = 0; done + sizeof span <= entry_size; done += sizeof span) {
        memcpy(&span, spans + done, sizeof span);
        for (uint64_t at = span.offset; at < size && at - span.offset < span.size; at++)
            bytes[at] = bytes[at] == from ? to : bytes[at];
    }
}

static bool reset_object(const struct cltape_simulator *simulator, size_t index)
{
    const struct cltape_driver_memory *object = &simulator->objects[index];
    GBytes *contents = find_entry(simulator, CLTAPE_LOG_ARGUMENT, index);
    g_autofree uint8_t *bytes = g_malloc0(object->description.size);
    if (contents)
        memcpy(bytes, g_bytes_get_data(contents, NULL),
               MIN(g_bytes_get_size(contents), object->description.size));
    if (index >= simulator->control->first_marked && index <= simulator->control->last_marked)
        replace_unwritten(simulator, index, bytes, 0, CLTAPE_MARK);
    return cltape_driver_memory_write(simulator->cl, object, bytes);
}

bool cltape_simulator_reset(struct cltape_simulator *simulator, struct cltape_error *error)
{
    const struct cltape_launch *launch = simulator->launch;
    for (guint i = 0; i < launch->arguments->len; i++) {
        bool is_due = !simulator->has_run || cltape_launch_uses(launch, i, true) ||
                      cltape_simulator_may_read_unwritten(simulator, i);
        if (cltape_launch_has_object_at(launch, i) && is_due && !reset_object(simulator, i))
            return CLTAPE_FAIL(
                error, "Oclgrind cannot fill an object like %s",
                cltape_object_label(cltape_launch_argument(launch, i)->memory.id).text);
    }
    simulator->has_run = true;
    return true;
}

/* Puts the groups of one shape into the control, and sets `local` to their size. Returns how many
 * there are. */
static size_t list_groups(struct cltape_launch_control *control, const GArray *groups,
                          unsigned shape, size_t local[3])
{
    size_t count = 0;
    for (guint i = 0; i < groups->len; i++) {
        struct cltape_chosen_group group;
        size_t size[3];
        unsigned own_shape = 0;
        memcpy(group.id, groups->data + i * sizeof group.id, sizeof group.id);
        for (unsigned axis = 0; axis < 3; axis++) {
            uint64_t before = group.id[axis] * control->local_size[axis];
            group.first_item[axis] = control->global_offset[axis] + before;
            size[axis] = MIN(control->local_size[axis], control->global_size[axis] - before);
            own_shape |= (unsigned)(size[axis] < control->local_size[axis]) << axis;
        }
        if (own_shape == shape) {
            control->groups[count++] = group;
            memcpy(local, size, sizeof size);
        }
    }
    return count;
}

/* The next run writes the control again, so what the code has noted there must be kept. */
static void keep_used_images(const struct cltape_simulator *simulator)
{
    g_autofree struct cltape_launch_control *after = g_new(struct cltape_launch_control, 1);
    if (cltape_driver_memory_read(simulator->cl, &simulator->control_object, (uint8_t *)after))
        memcpy(simulator->control->used_images, after->used_images, sizeof after->used_images);
}

bool cltape_simulator_run(struct cltape_simulator *simulator, const GArray *groups, unsigned shape,
                          struct cltape_error *error)
{
    const cl_icd_dispatch *cl = simulator->cl;
    size_t local[3], count = list_groups(simulator->control, groups, shape, local);
    if (!count)
        return true;
    const size_t global[3] = {count * local[0], local[1], local[2]};
    cl_int status =
        cltape_driver_memory_write(cl, &simulator->control_object, (uint8_t *)simulator->control)
            ? cl->clEnqueueNDRangeKernel(simulator->queue, simulator->kernel, 3, NULL, global,
                                         local, 0, NULL, NULL)
            : CL_OUT_OF_RESOURCES;
    status = status ? status : cl->clFinish(simulator->queue);
    if (!status)
        keep_used_images(simulator);
    return !status || refused(status, "the launch", error);
}

uint64_t cltape_simulator_hash_results(const struct cltape_simulator *simulator)
{
    uint64_t hash = 0;
    for (guint i = 0; i < simulator->launch->arguments->len; i++) {
        const struct cltape_driver_memory *object = &simulator->objects[i];
        if (!object->handle || !cltape_launch_uses(simulator->launch, i, true))
            continue;
        g_autofree uint8_t *bytes = g_malloc0(object->description.size);
        cltape_driver_memory_read(simulator->cl, object, bytes);
        replace_unwritten(simulator, i, bytes, CLTAPE_MARK, 0);
        hash = 31 * hash + cltape_hash(bytes, object->description.size).low;
    }
    return hash;
}
