#include "replayer/adapt/plain_commands.h"

#include "replayer/adapt/adapter.h"
#include "replayer/adapt/chain.h"
#include "replayer/adapt/equivalents.h"
#include "replayer/adapt/launch_limits.h"
#include "replayer/adapt/older_calls.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/parameters.h"

#include <string.h>

struct command_list {
    unsigned references;
    cl_command_queue queue;
    GArray *commands; /* requests, each with a kernel of its own */
    GPtrArray *mems;  /* retained */
    struct cltape_arena arena;
};

void cltape_plain_commands_create(struct cltape_request *request)
{
    struct command_list *list = g_new(struct command_list, 1);
    *list = (struct command_list){
        .references = 1,
        .queue = *(cl_command_queue *)CLTAPE_POINTER(request, queues),
        .commands = g_array_new(false, false, sizeof(struct cltape_request)),
        .mems = g_ptr_array_new(),
    };
    request->engine->cl->clRetainCommandQueue(list->queue);
    request->result = (uintptr_t)list;
    if (CLTAPE_WORD(request, num_queues) > 1)
        cltape_engine_refuse(request->engine,
                             "a command buffer for several queues cannot be imitated");
}

void cltape_plain_commands_retain(struct cltape_request *request)
{
    ((struct command_list *)CLTAPE_POINTER(request, command_buffer))->references++;
}

static void call_on_mem(const struct cltape_request *request, enum cltape_function_id function,
                        void *mem)
{
    struct cltape_request call = cltape_request_as(request, function);
    CLTAPE_WORD(&call, memobj) = (uintptr_t)mem;
    cltape_adapter_call(&call);
}

void cltape_plain_commands_release(struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->engine->cl;
    struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    if (--list->references)
        return;
    for (guint i = 0; i < list->commands->len; i++) {
        struct cltape_object *kernel =
            g_array_index(list->commands, struct cltape_request, i).kernel;
        if (kernel) {
            cl->clReleaseKernel(kernel->handle);
            g_array_unref(kernel->kernel.parameters);
        }
    }
    for (guint i = 0; i < list->mems->len; i++)
        call_on_mem(request, CLTAPE_ID_clReleaseMemObject, list->mems->pdata[i]);
    cl->clReleaseCommandQueue(list->queue);
    g_array_unref(list->commands);
    g_ptr_array_unref(list->mems);
    cltape_arena_release(&list->arena);
    g_free(list);
}

static void keep_mem(struct command_list *list, const struct cltape_request *request, void *mem)
{
    if (!mem)
        return;
    call_on_mem(request, CLTAPE_ID_clRetainMemObject, mem);
    g_ptr_array_add(list->mems, mem);
}

static void keep_arguments(struct command_list *list, struct cltape_request *command)
{
    const struct cltape_function *function = command->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        void *pointer = cltape_pointer(command->words[i]);
        if (parameter->kind == CLTAPE_KIND_HANDLE && parameter->detail == CLTAPE_MEM)
            keep_mem(list, command, pointer);
        if (!pointer ||
            (parameter->kind != CLTAPE_KIND_NUMBERS && parameter->kind != CLTAPE_KIND_BYTES))
            continue;
        size_t count = parameter->length
                           ? command->words[function->positions[parameter->length] - 1]
                           : parameter->fixed_length;
        command->words[i] =
            (uintptr_t)cltape_arena_copy(&list->arena, pointer, count * MAX(parameter->width, 1U));
    }
}

/* A command keeps the arguments that its kernel has now. */
static cl_int keep_kernel(struct command_list *list, struct cltape_request *command)
{
    cl_int status;
    struct cltape_object *kernel = cltape_room(&list->arena, 1, sizeof *kernel);
    *kernel = *command->kernel;
    kernel->handle = cltape_kernel_remake(command, &status);
    kernel->kernel.parameters = cltape_parameters_copy(command->kernel);
    command->kernel = kernel;
    CLTAPE_WORD(command, kernel) = (uintptr_t)kernel->handle;
    const struct cltape_kernel_arg *parameter;
    for (size_t i = 0; (parameter = cltape_parameter_at(kernel, i)); i++)
        if (parameter->argument.mem)
            keep_mem(list, command, parameter->argument.mem->handle);
    return status;
}

void cltape_plain_commands_add(struct cltape_request *request)
{
    struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    struct cltape_request command =
        cltape_request_as(request, cltape_equivalent_find(request->function)->means);
    keep_arguments(list, &command);
    if (command.kernel)
        request->status = keep_kernel(list, &command);
    if (request->status == CL_SUCCESS)
        g_array_append_val(list->commands, command);
}

/* The call that fails names no kernel, so only this place can tell that a limit is the cause. */
static void refuse_beyond_limits(const struct cltape_request *launch)
{
    struct cltape_launch_size size = cltape_launch_size_of_request(launch);
    struct cltape_kernel_limits limits =
        cltape_kernel_limits_ask(launch->engine, launch->pairing, launch->kernel->handle);
    g_autofree char *excess = cltape_launch_exceeds(launch->pairing, &limits, &size);
    if (excess)
        cltape_engine_refuse(launch->engine, "kernel %s gave %s: this device %s",
                             cltape_kernel_name(launch->kernel),
                             cltape_status_label(launch->status).text, excess);
}

void cltape_plain_commands_run(struct cltape_request *request)
{
    const struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    const cl_command_queue *queues = CLTAPE_POINTER(request, queues);
    struct cltape_chain chain = {request, queues ? *queues : list->queue, NULL};
    for (guint i = 0; i < list->commands->len; i++) {
        struct cltape_request link = g_array_index(list->commands, struct cltape_request, i);
        link.arena = request->arena;
        cltape_chain_add(&chain, &link, cltape_adapter_call);
        if (link.kernel && cltape_is_launch_limit_error(link.status))
            refuse_beyond_limits(&link);
    }
    cltape_chain_end(&chain);
}
