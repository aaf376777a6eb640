#include "quirks/command_lists.h"

#include "quirks/actions.h"
#include "quirks/equivalents.h"
#include "quirks/kernels.h"
#include "quirks/routes.h"

struct command_list {
    unsigned references;
    cl_command_queue queue;
    GArray *commands; /* requests, each with a kernel of its own */
    GPtrArray *mems;  /* retained */
    struct cltape_arena arena;
};

void cltape_command_list_create(struct cltape_request *request)
{
    struct command_list *list = g_new(struct command_list, 1);
    *list = (struct command_list){
        .references = 1,
        .queue = *(cl_command_queue *)CLTAPE_POINTER(request, queues),
        .commands = g_array_new(false, false, sizeof(struct cltape_request)),
        .mems = g_ptr_array_new(),
    };
    request->host->cl->clRetainCommandQueue(list->queue);
    request->result = (uintptr_t)list;
    if (CLTAPE_WORD(request, num_queues) > 1)
        cltape_request_report(request, CLTAPE_NOTICE_FAILURE, NULL,
                              "a command buffer for several queues cannot be imitated");
}

void cltape_command_list_retain(struct cltape_request *request)
{
    ((struct command_list *)CLTAPE_POINTER(request, command_buffer))->references++;
}

static void call_on_mem(const struct cltape_request *request, enum cltape_function_id function,
                        void *mem)
{
    struct cltape_request call = cltape_request_as(request, function);
    CLTAPE_WORD(&call, memobj) = (uintptr_t)mem;
    cltape_actions_apply(&call);
}

void cltape_command_list_release(struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->host->cl;
    struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    if (--list->references)
        return;
    for (guint i = 0; i < list->commands->len; i++) {
        const struct cltape_request *command =
            &g_array_index(list->commands, struct cltape_request, i);
        if (command->kernel) {
            cl->clReleaseKernel(CLTAPE_POINTER(command, kernel));
            request->host->ops->free_kernel(command->kernel);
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

/* The caller may free its arrays and release its mem objects once the command is recorded. */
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

/* A command keeps the arguments that its kernel has now, so it needs a kernel of its own. */
static cl_int keep_kernel(struct command_list *list, struct cltape_request *command)
{
    const struct cltape_host_ops *ops = command->host->ops;
    cl_int status;
    cl_kernel handle = cltape_kernel_clone(command, &status);
    if (status != CL_SUCCESS)
        return status;
    CLTAPE_WORD(command, kernel) = (uintptr_t)handle;
    command->kernel = ops->copy_kernel(command->kernel, handle);
    struct cltape_host_argument argument;
    for (cl_uint i = 0; ops->get_argument(command->kernel, i, &argument); i++)
        keep_mem(list, command, argument.memory.handle);
    return CL_SUCCESS;
}

void cltape_command_list_add(struct cltape_request *request)
{
    struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    struct cltape_request command =
        cltape_request_as(request, cltape_equivalent_find(request->function)->replacement);
    keep_arguments(list, &command);
    if (command.kernel)
        request->status = keep_kernel(list, &command);
    if (request->status == CL_SUCCESS)
        g_array_append_val(list->commands, command);
}

void cltape_command_list_run(struct cltape_request *request)
{
    const struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    const cl_command_queue *queues = CLTAPE_POINTER(request, queues);
    struct cltape_chain chain = {request, queues ? *queues : list->queue, NULL};
    for (guint i = 0; i < list->commands->len; i++) {
        struct cltape_request command = g_array_index(list->commands, struct cltape_request, i);
        command.arena = request->arena;
        cltape_chain_add(&chain, &command, cltape_actions_apply);
    }
    cltape_chain_end(&chain);
}
