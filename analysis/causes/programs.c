/* Mistakes in building programs, and in creating their kernels. */
#include "analysis/causes/causes.h"
#include "analysis/causes/mistakes.h"
#include "format/call/build_options.h"
#include "model/programs/code.h"

enum {
    MOST_KERNELS_NAMED = 12
};

static const struct cltape_build *this_build(const struct cltape_cause *c)
{
    return cltape_build_of_call(&c->state->builds, c->call->number);
}

static const char *source_of(const struct cltape_cause *c,
                             const struct cltape_recorded_object *program)
{
    return cltape_program_source(cltape_program_table_find(&c->state->program_table, program->id));
}

static bool refused_by_recorder(const struct cltape_cause *c)
{
    return c->call->flags & CLTAPE_CALL_REFUSED &&
           cltape_blame(c, "'cltape record --from-source' refused this binary, so that the program "
                           "would build from its sources");
}

static bool compiler_error(const struct cltape_cause *c)
{
    if (this_build(c))
        cltape_put_build_cause(c->text, this_build(c));
    return this_build(c) != NULL;
}

static bool bad_options(const struct cltape_cause *c)
{
    const struct cltape_build *build = this_build(c);
    if (!build || !build->options)
        return false;
    cltape_blame(c, "the driver did not accept the options '%s'", build->options);
    if (cltape_build_failure(build) && *cltape_build_failure(build)->log) {
        cltape_blame(c, "\n");
        cltape_put_build_cause(c->text, build);
    }
    return true;
}

static bool empty_binary(const struct cltape_cause *c)
{
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(c->call, lengths)); i++)
        if (CLTAPE_HAS(c->call->function, binaries) &&
            !CLTAPE_ARG_ITEM(c->call, lengths, i)->number)
            return cltape_blame(c, "lengths[%zu] is 0", i);
    return false;
}

static bool has_kernels(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *program = CLTAPE_TAKEN(c, PROGRAM, program);
    if (!program || c->call->function->operation != CLTAPE_OP_BUILD ||
        !program->program.kernel_count)
        return false;
    return cltape_blame(
        c, "%s cannot be built again: the program still holds %" PRIu64 " of its kernels",
        cltape_cause_label(c, program->id), program->program.kernel_count);
}

static bool no_source(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *program = CLTAPE_TAKEN(c, PROGRAM, program);
    return program && c->call->function->id == CLTAPE_ID_clCompileProgram &&
           !source_of(c, program) && !CLTAPE_HAS(program->created_with, il) &&
           cltape_blame(c, "%s has no source to compile: it was made by %s",
                        cltape_cause_label(c, program->id), program->created_with->name);
}

/* Says why a program has no code of the kind that is needed, if the trace shows it. */
static bool lacks_code(const struct cltape_cause *c, const struct cltape_recorded_object *program,
                       bool needs_executable)
{
    const struct cltape_build *build = program->program.build;
    const char *label = cltape_cause_label(c, program->id);
    if (!build)
        return (needs_executable || source_of(c, program)) && !c->state->builds.running->len &&
               cltape_blame(c, "%s was never %s", label, needs_executable ? "built" : "compiled");
    if (build->status != CL_SUCCESS || cltape_build_failure(build))
        return cltape_blame(c, "%s failed to build in call %" PRIu64, label, build->call);
    if (build->awaits_callback)
        return cltape_blame(c, "the build of %s, from call %" PRIu64 ", had not called back yet",
                            label, build->call);
    bool is_part = build->function->id == CLTAPE_ID_clCompileProgram ||
                   cltape_build_options_find(build->options, "-create-library");
    if (is_part != needs_executable)
        return false;
    return cltape_blame(c, "call %" PRIu64 " made %s %s", build->call, label,
                        is_part ? "a compiled object or library, which must be linked first"
                                : "an executable, which cannot be linked again");
}

static bool no_executable(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *program = CLTAPE_TAKEN(c, PROGRAM, program);
    return program && lacks_code(c, program, true);
}

static bool unfit_for_linking(const struct cltape_cause *c)
{
    const struct cltape_value *inputs = CLTAPE_ARG(c->call, input_programs);
    for (size_t i = 0; i < cltape_value_length(inputs); i++) {
        const struct cltape_recorded_object *input =
            cltape_cause_find(c, CLTAPE_PROGRAM, cltape_value_id(&inputs->items[i]));
        bool is_from_binary = input && CLTAPE_HAS(input->created_with, binaries);
        if (input && !is_from_binary && lacks_code(c, input, false))
            return true;
    }
    return false;
}

static GPtrArray *declared_kernels(const struct cltape_cause *c,
                                   const struct cltape_recorded_object *program)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const struct cltape_build *build = program->program.build;
    if (source_of(c, program))
        cltape_source_find_kernels(source_of(c, program), names);
    for (unsigned i = 0; build && i < build->files->len; i++)
        cltape_source_find_kernels(((struct cltape_source_file *)build->files->pdata[i])->text,
                                   names);
    return names;
}

static bool unknown_kernel(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *program = CLTAPE_TAKEN(c, PROGRAM, program);
    const struct cltape_value *name = CLTAPE_ARG(c->call, kernel_name);
    if (!program || name->type != CLTAPE_VALUE_BYTES)
        return false;
    cltape_blame(c, "%s has no kernel '%s'", cltape_cause_label(c, program->id), name->text);
    g_autoptr(GPtrArray) names = declared_kernels(c, program);
    if (g_ptr_array_find_with_equal_func(names, name->text, g_str_equal, NULL))
        return cltape_blame(c, ", although its source has one: look at the #if conditions around "
                               "it, and at the build options");
    for (unsigned i = 0; i < names->len && i < MOST_KERNELS_NAMED; i++)
        cltape_blame(c, "%s%s", i ? ", " : "; its source declares ", (char *)names->pdata[i]);
    if (names->len > MOST_KERNELS_NAMED)
        cltape_blame(c, " and %u more", names->len - MOST_KERNELS_NAMED);
    return true;
}

const struct cltape_mistake cltape_program_mistakes[] = {
    {refused_by_recorder, {0}},
    {compiler_error,
     {CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE}},
    {bad_options,
     {CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS}},
    {empty_binary, {CL_INVALID_VALUE}},
    {has_kernels, {CL_INVALID_OPERATION}},
    {no_source, {CL_INVALID_OPERATION}},
    {unfit_for_linking, {CL_INVALID_OPERATION}},
    {no_executable, {CL_INVALID_PROGRAM_EXECUTABLE}},
    {unknown_kernel, {CL_INVALID_KERNEL_NAME}},
    {0},
};
