#include "replayer/operations/parameters.h"

/* A sampler or a queue may go by a typedef's name, so only these are sure to be plain values. */
static bool is_builtin_value(const char *type)
{
    return g_regex_match_simple(
        "^(u?(char|short|int|long)|half|float|double)[0-9]*$|^(struct|union) ", type, 0, 0);
}

static bool accepts(const struct cltape_engine *engine, cl_kernel kernel, cl_uint index,
                    const void *value)
{
    return engine->cl->clSetKernelArg(kernel, index, sizeof(cl_mem), value) == CL_SUCCESS;
}

/* Only for drivers that describe no parameter: some of the others crash on these. */
static bool probe(const struct cltape_engine *engine, cl_kernel kernel, cl_uint index,
                  const struct cltape_object *object)
{
    static const uint64_t zero;
    /* Only a buffer may be left out, and only a buffer or a plain value may be zero. */
    if (cltape_id_type(object->id) == CLTAPE_MEM &&
        object->mem.description.type == CL_MEM_OBJECT_BUFFER)
        return accepts(engine, kernel, index, NULL);
    return !accepts(engine, kernel, index, &zero);
}

bool cltape_parameter_takes_object(const struct cltape_engine *engine, cl_kernel kernel,
                                   cl_uint index, const struct cltape_object *object)
{
    struct cltape_arena arena = {0};
    const union cltape_dispatch *driver = &engine->setup->driver;
    struct cltape_value space = cltape_info_ask_of(&arena, CLTAPE_ID_clGetKernelArgInfo, driver,
                                                   kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    struct cltape_value type = cltape_info_ask_of(&arena, CLTAPE_ID_clGetKernelArgInfo, driver,
                                                  kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    bool takes_object;
    if (space.type == CLTAPE_VALUE_NULL)
        takes_object = probe(engine, kernel, index, object);
    else if (cltape_answer_number(&space) != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        takes_object = true;
    else if (cltape_id_type(object->id) == CLTAPE_MEM &&
             object->mem.description.type == CL_MEM_OBJECT_BUFFER)
        takes_object = false;
    else
        takes_object = !is_builtin_value(cltape_value_text(&type));
    cltape_arena_release(&arena);
    return takes_object;
}
