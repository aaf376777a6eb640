#include "analysis/index/rows.h"

#include "analysis/text/identity.h"
#include "analysis/text/text.h"
#include "format/call/info.h"

static struct cltape_cell limit(const struct cltape_recorded_object *device, cl_device_info name)
{
    return cltape_cell_nonzero(cltape_info_number(&device->info, name));
}

static void add_device(const struct cltape_rows *rows, const struct cltape_recorded_object *device)
{
    struct cltape_device_identity identity = cltape_device_identify(rows->state, device);
    CLTAPE_INSERT(
        rows->inserter, DEVICES, cltape_cell_object(device->id), cltape_cell_text(identity.name),
        cltape_cell_text(identity.vendor), cltape_cell_text(identity.type),
        cltape_cell_text(identity.version), cltape_cell_text(identity.driver),
        cltape_cell_text(identity.platform), cltape_cell_text(identity.platform_version),
        cltape_cell_object(device->parent_device), cltape_cell_number(device->is_used),
        limit(device, CL_DEVICE_MAX_COMPUTE_UNITS), limit(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        limit(device, CL_DEVICE_GLOBAL_MEM_SIZE), limit(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        limit(device, CL_DEVICE_LOCAL_MEM_SIZE),
        cltape_cell_text(cltape_info_text(&device->info, CL_DEVICE_EXTENSIONS)));
}

static struct cltape_cell extent(const struct cltape_memory *memory, size_t axis)
{
    return cltape_memory_is_image(memory) ? cltape_cell_number(memory->extent[axis])
                                          : CLTAPE_NO_CELL;
}

static struct cltape_cell constant(uint64_t value)
{
    return cltape_cell_text(value ? cltape_constant_name(CLTAPE_GROUP_CONSTANT, value) : NULL);
}

static void add_memory(const struct cltape_rows *rows, const struct cltape_recorded_object *object)
{
    const struct cltape_memory *memory = &object->memory;
    GString *flags = cltape_rows_scratch(rows, 0);
    if (memory->flags)
        cltape_put_flags(flags, CLTAPE_GROUP_MEM_FLAGS, memory->flags);
    CLTAPE_INSERT(rows->inserter, MEMORY, cltape_cell_object(object->id),
                  cltape_cell_text(cltape_memory_type_name(memory)),
                  cltape_cell_number(memory->size), cltape_cell_utf8(flags),
                  cltape_cell_object(memory->parent),
                  memory->parent ? cltape_cell_number(memory->offset) : CLTAPE_NO_CELL,
                  extent(memory, 0), extent(memory, 1), extent(memory, 2),
                  constant(memory->channel_order), constant(memory->channel_type));
}

static void add_program(const struct cltape_rows *rows, const struct cltape_recorded_object *object)
{
    static const char *const made_from[] = {
        [CLTAPE_FROM_LINK] = "link",     [CLTAPE_FROM_TEXT] = "source",  [CLTAPE_FROM_IL] = "il",
        [CLTAPE_FROM_BINARY] = "binary", [CLTAPE_BUILT_IN] = "built_in",
    };
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&rows->state->program_table, object->id);
    CLTAPE_INSERT(rows->inserter, PROGRAMS, cltape_cell_object(object->id),
                  cltape_cell_text(program ? made_from[program->made_from] : NULL),
                  cltape_cell_object(program ? program->binary_of : 0),
                  cltape_cell_text(cltape_program_source(program)));
}

static void add_kernel(const struct cltape_rows *rows, const struct cltape_recorded_object *kernel)
{
    const struct cltape_value *parameters = &kernel->kernel.parameters;
    GString *declarations = cltape_rows_scratch(rows, 0);
    for (size_t i = 0; i < parameters->count && cltape_value_length(&parameters->items[i]); i++) {
        cltape_put(declarations, i ? ", " : "");
        cltape_put_parameter(declarations, &parameters->items[i]);
    }
    bool is_known = declarations->len || !parameters->count;
    CLTAPE_INSERT(rows->inserter, KERNELS, cltape_cell_object(kernel->id),
                  cltape_cell_text(cltape_state_kernel_name(rows->state, kernel->id)),
                  cltape_cell_object(kernel->owner), cltape_cell_number(parameters->count),
                  cltape_cell_text(is_known ? declarations->str : NULL));
}

static void (*const detail_adders[CLTAPE_OBJECT_TYPE_COUNT])(
    const struct cltape_rows *, const struct cltape_recorded_object *) = {
    [CLTAPE_DEVICE] = add_device, [CLTAPE_MEM] = add_memory,        [CLTAPE_PROGRAM] = add_program,
    [CLTAPE_KERNEL] = add_kernel, [CLTAPE_ALLOCATION] = add_memory,
};

void cltape_rows_of_object(const struct cltape_rows *rows,
                           const struct cltape_recorded_object *object)
{
    enum cltape_object_type type = cltape_id_type(object->id);
    struct cltape_cell id = cltape_cell_object(object->id);
    struct cltape_cell released_by = cltape_cell_nonzero(object->released_by);
    struct cltape_cell references =
        object->is_counted ? cltape_cell_number(object->references) : CLTAPE_NO_CELL;
    if (object->is_revived && !object->created_by) {
        CLTAPE_INSERT(rows->inserter, REVIVALS, id, released_by, references);
        return;
    }
    CLTAPE_INSERT(rows->inserter, OBJECTS, id, cltape_cell_text(cltape_object_type_name(type)),
                  cltape_cell_object(object->context), cltape_cell_object(object->owner),
                  cltape_cell_nonzero(object->created_by), released_by, references);
    if (detail_adders[type])
        detail_adders[type](rows, object);
}
