#include "tests/unit/model/script.h"

#include "format/call/info.h"

#include <glib/gstdio.h>

struct forgery *script;
static struct cltape_walk *walk;
static char *path;
static uint64_t calls;

static void apply(struct cltape_call *call, struct script_part part)
{
    if (part.name == CLTAPE_ARG_RESULT)
        call->result = part.value;
    else if (part.name == CLTAPE_ARG_STATUS)
        call->status = (int32_t)part.value.number;
    else if (part.name == CLTAPE_ARG_TICKET)
        call->ticket = part.value.number;
    else if (part.name == CLTAPE_ARG_THREAD)
        call->thread = part.value.number;
    else
        cltape_call_set(call, part.name, cltape_value_copy(&script->arena, &part.value));
}

struct cltape_call script_enter(enum cltape_function_id function, const struct script_part *parts)
{
    struct cltape_call call =
        cltape_call_recast(&(struct cltape_call){.number = ++calls, .thread = 1}, function);
    for (; parts->name; parts++)
        apply(&call, *parts);
    const struct cltape_parameter *parameters = call.function->parameters;
    size_t count = call.function->parameter_count;
    for (size_t i = 0; i < count; i++)
        if (call.args[i].count)
            cltape_call_set(&call, parameters[i].length, N(call.args[i].count));
    struct cltape_value fields[CLTAPE_ENTER_ARGS + CLTAPE_MAX_PARAMETERS] = {N(function),
                                                                             N(call.ticket), N(0)};
    for (size_t i = 0; i < count; i++)
        if (!cltape_parameter_is_output(&parameters[i]))
            fields[CLTAPE_ENTER_ARGS + i] = call.args[i];
    forgery_add(script, CLTAPE_RECORD_ENTER, call.thread, fields, CLTAPE_ENTER_ARGS + count);
    return call;
}

uint64_t script_leave(struct cltape_call call)
{
    struct cltape_value fields[CLTAPE_LEAVE_OUTPUTS + CLTAPE_MAX_PARAMETERS] = {
        N(cltape_zigzag((uint64_t)call.status)), call.result};
    size_t count = CLTAPE_LEAVE_OUTPUTS;
    for (size_t i = 0; i < call.function->parameter_count; i++)
        if (cltape_parameter_is_output(&call.function->parameters[i]))
            fields[count++] = call.args[i];
    forgery_add(script, CLTAPE_RECORD_LEAVE, call.thread, fields, count);
    return call.number;
}

void script_begin(void)
{
    script = forgery_load(NULL);
    g_close(g_file_open_tmp("cltape-model-XXXXXX", &path, NULL), NULL);
    struct cltape_value none = cltape_list_of(NULL, 0);
    struct cltape_call context =
        ENTER(clCreateContext, WITH(devices, LIST(H(DEVICE, 1))), WITH(RESULT, H(CONTEXT, 1)));
    FORGE(script, PLATFORM, 1, H(PLATFORM, 1), none);
    FORGE(script, DEVICE, 1, H(DEVICE, 1), none, H(PLATFORM, 1), cltape_null);
    FORGE(script, CONTEXT, 1, H(CONTEXT, 1), LIST(H(DEVICE, 1)));
    script_leave(context);
    CALL(clCreateCommandQueue, WITH(context, H(CONTEXT, 1)), WITH(device, H(DEVICE, 1)),
         WITH(RESULT, H(QUEUE, 1)));
    CALL(clCreateProgramWithSource, WITH(context, H(CONTEXT, 1)), WITH(RESULT, H(PROGRAM, 1)),
         WITH(strings, LIST(cltape_text("kernel void add(global const int *in, "),
                            cltape_text("global int *out) {}"))));
    CALL(clBuildProgram, WITH(program, H(PROGRAM, 1)));
}

void script_end(void)
{
    cltape_walk_close(walk);
    forgery_destroy(script);
    g_remove(path);
    g_free(path);
}

static uint64_t describe_and_leave(struct cltape_call call, struct cltape_memory memory)
{
    struct cltape_value fields =
        cltape_numbers_pack(&script->arena, &memory, CLTAPE_MEMORY_FIELD_COUNT);
    forgery_add(script, CLTAPE_RECORD_MEMORY, call.thread, fields.items, fields.count);
    return script_leave(call);
}

uint64_t script_buffer(uint64_t serial, uint64_t size)
{
    return describe_and_leave(
        ENTER(clCreateBuffer, WITH(context, H(CONTEXT, 1)), WITH(size, N(size)),
              WITH(RESULT, H(MEM, serial))),
        (struct cltape_memory){ID(MEM, serial), CL_MEM_OBJECT_BUFFER, .size = size});
}

uint64_t script_sub_buffer(uint64_t serial, uint64_t parent)
{
    return describe_and_leave(
        ENTER(clCreateSubBuffer, WITH(buffer, H(MEM, parent)), WITH(RESULT, H(MEM, serial))),
        (struct cltape_memory){ID(MEM, serial), CL_MEM_OBJECT_BUFFER, .size = 16,
                               .parent = ID(MEM, parent)});
}

uint64_t script_allocate(uint64_t serial, uint64_t address, uint64_t size)
{
    return describe_and_leave(
        ENTER(clSVMAlloc, WITH(context, H(CONTEXT, 1)), WITH(size, N(size)),
              WITH(RESULT, cltape_address(address))),
        (struct cltape_memory){ID(ALLOCATION, serial), .size = size, .address = address});
}

static struct cltape_value global_pointer(cl_kernel_arg_type_qualifier qualifier)
{
    cl_uint space = CL_KERNEL_ARG_ADDRESS_GLOBAL;
    struct cltape_value info =
        LIST(N(CL_KERNEL_ARG_ADDRESS_QUALIFIER), cltape_bytes(&space, sizeof space),
             N(CL_KERNEL_ARG_TYPE_QUALIFIER), cltape_bytes(&qualifier, sizeof qualifier));
    return cltape_value_copy(&script->arena, &info);
}

uint64_t script_kernel(uint64_t serial, uint64_t original)
{
    struct cltape_call call = original ? ENTER(clCloneKernel, WITH(kernel, H(KERNEL, original)))
                                       : ENTER(clCreateKernel, WITH(program, H(PROGRAM, 1)),
                                               WITH(kernel_name, cltape_text("add")));
    call.result = H(KERNEL, serial);
    FORGE(script, KERNEL, 1, call.result, H(PROGRAM, 1), cltape_text("add"),
          LIST(global_pointer(CL_KERNEL_ARG_TYPE_CONST), global_pointer(CL_KERNEL_ARG_TYPE_NONE)));
    return script_leave(call);
}

uint64_t script_set_buffer(uint64_t kernel, uint64_t index, uint64_t buffer)
{
    return CALL(clSetKernelArg, WITH(kernel, H(KERNEL, kernel)), WITH(arg_index, N(index)),
                WITH(arg_size, N(sizeof(cl_mem))), WITH(arg_value, H(MEM, buffer)));
}

uint64_t script_launch(uint64_t kernel)
{
    return CALL(clEnqueueTask, WITH(command_queue, H(QUEUE, 1)), WITH(kernel, H(KERNEL, kernel)));
}

uint64_t script_map(uint64_t buffer, uint64_t flags, uint64_t ticket, uint64_t address)
{
    return CALL(clEnqueueMapBuffer, WITH(command_queue, H(QUEUE, 1)), WITH(buffer, H(MEM, buffer)),
                WITH(map_flags, N(flags)), WITH(size, N(32)), WITH(TICKET, N(ticket)),
                WITH(RESULT, cltape_address(address)));
}

uint64_t script_unmap(uint64_t buffer, uint64_t ticket, uint64_t address)
{
    return CALL(clEnqueueUnmapMemObject, WITH(command_queue, H(QUEUE, 1)),
                WITH(memobj, H(MEM, buffer)), WITH(mapped_ptr, cltape_address(address)),
                WITH(TICKET, N(ticket)));
}

const char *script_save(void)
{
    g_clear_pointer(&walk, cltape_walk_close);
    forgery_save(script, path);
    return path;
}

const struct cltape_state *script_state(void)
{
    struct cltape_error error;
    walk = cltape_walk_open(script_save(), CLTAPE_TRACK_ALL, &error);
    cr_assert(walk, "%s", error.message);
    while (cltape_walk_next(walk, &error)) {
    }
    cr_assert(!walk->failed, "%s", error.message);
    return &walk->state;
}
