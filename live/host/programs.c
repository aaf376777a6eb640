/* A rule may name kernels, which a live program has not created when it builds them. So their names
 * come from the source's text. Those that a macro or an included file declares are learnt from the
 * build, which is then made again if a rule concerns them. */
#include "common/kernel_declarations.h"
#include "live/host/live.h"

/* A rule that only mends a failing build has nothing to do where there is a binary. */
uint64_t cltape_live_build_keys(void)
{
    return CLTAPE_BINARY_KEYS | (cltape_live.host.has_fallback ? CLTAPE_KEY_BIT(fallback) : 0);
}

static bool covers(const struct cltape_rule *rule, const GPtrArray *kernels)
{
    return cltape_rule_covers(rule, (const char *const *)kernels->pdata);
}

static void add_name(void *kernels, const char *name, G_GNUC_UNUSED const char *rest)
{
    name = g_intern_string(name);
    if (*name && !g_ptr_array_find(kernels, name, NULL))
        g_ptr_array_insert(kernels, 0, (void *)name);
}

void cltape_live_add_built_kernels(struct cltape_live_object *record, cl_program program)
{
    struct cltape_arena arena = {0};
    struct cltape_value list = CLTAPE_LIVE_ASK(&arena, Program, program, CL_PROGRAM_KERNEL_NAMES);
    g_auto(GStrv) names = g_strsplit(cltape_value_text(&list), ";", 0);
    for (char **name = names; *name; name++)
        add_name(record->kernels, *name, NULL);
    cltape_arena_release(&arena);
}

static void keep_program(struct cltape_request *request, struct cltape_live_object *program)
{
    if (request->result)
        cltape_live_object_add(program, cltape_pointer(request->result));
}

void cltape_live_create_program(struct cltape_request *request)
{
    g_autoptr(cltape_live_object) program = request->program =
        cltape_live_object_create(CLTAPE_PROGRAM, request->device);
    program->is_binary = CLTAPE_HAS(request->function, binaries);
    /* The kernels in an IL are not known before its build. */
    program->may_be_linked = CLTAPE_HAS(request->function, il);
    if (program->is_binary && cltape_live_refuses_binaries(request))
        return;
    g_autoptr(GString) source = cltape_request_quirks(request)->keys & CLTAPE_KEY_BIT(kernel)
                                    ? cltape_request_source(request)
                                    : NULL;
    if (source)
        cltape_source_visit_kernels(source->str, add_name, program->kernels);
    cltape_actions_apply(request);
    keep_program(request, program);
}

/* Returns whether a rule's options, or the fallback device, concern the program only by now. */
static bool learn_kernels(const struct cltape_request *request, cl_program handle)
{
    struct cltape_live_object *program = request->program;
    g_autoptr(GPtrArray) earlier = g_ptr_array_copy(program->kernels, NULL, NULL);
    bool is_concerned = false;
    cltape_live_add_built_kernels(program, handle);
    CLTAPE_FOR_EACH_RULE (rule, cltape_request_quirks(request), cltape_live_build_keys()) {
        if (program->is_binary || covers(rule, earlier) || !covers(rule, program->kernels))
            continue;
        is_concerned |= (rule->keys & ~CLTAPE_SOURCE_KEYS & cltape_live_build_keys()) != 0;
        if (rule->keys & (program->may_be_linked ? CLTAPE_COMPILER_KEYS : CLTAPE_SOURCE_KEYS))
            cltape_live_say("warning: rule %s comes too late for a program, whose source does not "
                            "declare the kernel itself; leave out the rule's kernel line",
                            rule->name);
    }
    return is_concerned;
}

static struct cltape_live_object *describe_link(const struct cltape_request *request)
{
    struct cltape_live_object *linked = cltape_live_object_create(CLTAPE_PROGRAM, request->device);
    const cl_program *inputs = CLTAPE_POINTER(request, input_programs);
    for (size_t i = 0; inputs && i < CLTAPE_WORD(request, num_input_programs); i++) {
        g_autoptr(cltape_live_object) input = cltape_live_object_find(inputs[i]);
        for (guint k = 0; input && input->kernels && k + 1 < input->kernels->len; k++)
            add_name(linked->kernels, input->kernels->pdata[k], NULL);
    }
    return linked;
}

/* The callback is held back, since it may create kernels, after which no build can be made. */
static void build_and_learn(struct cltape_request *request)
{
    void(CL_CALLBACK * callback)(cl_program, void *) =
        (__typeof__(callback))cltape_entry_point_of(CLTAPE_POINTER(request, pfn_notify));
    void *user_data = CLTAPE_POINTER(request, user_data);
    if (callback)
        CLTAPE_WORD(request, pfn_notify) = CLTAPE_WORD(request, user_data) = 0;
    struct cltape_request again = *request;
    cltape_actions_apply(request);
    bool is_link = !CLTAPE_HAS(request->function, program);
    cl_program handle = cltape_pointer(is_link ? request->result : CLTAPE_WORD(request, program));
    if (is_link)
        keep_program(request, request->program);
    if (request->status == CL_SUCCESS && learn_kernels(request, handle) && !is_link) {
        *request = again;
        cltape_actions_apply(request);
    }
    if (!callback || !handle ||
        (request->status != CL_SUCCESS && request->status != CL_BUILD_PROGRAM_FAILURE &&
         request->status != CL_LINK_PROGRAM_FAILURE))
        return;
    bool was_in = cltape_live_mark_thread(false);
    callback(handle, user_data);
    cltape_live_mark_thread(was_in);
}

void cltape_live_build(struct cltape_request *request)
{
    enum cltape_function_id id = request->function->id;
    g_autoptr(cltape_live_object) linked =
        id == CLTAPE_ID_clLinkProgram ? describe_link(request) : NULL;
    struct cltape_live_object *program = request->program = linked ? linked : request->program;
    if (program && !program->is_binary && !linked)
        cltape_live_note_source();
    if (program)
        program->may_be_linked = id != CLTAPE_ID_clBuildProgram;
    if (program && id != CLTAPE_ID_clCompileProgram &&
        cltape_request_quirks(request)->keys & CLTAPE_KEY_BIT(kernel)) {
        build_and_learn(request);
        return;
    }
    cltape_actions_apply(request);
    if (linked)
        keep_program(request, linked);
}
