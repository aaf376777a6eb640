#include "analysis/text/identity.h"

#include "analysis/text/text.h"
#include "format/call/info.h"
#include "model/programs/code.h"

struct cltape_device_identity cltape_device_identify(const struct cltape_state *state,
                                                     const struct cltape_recorded_object *device)
{
    const struct cltape_recorded_object *platform = CLTAPE_FIND(state, PLATFORM, device->owner);
    const struct cltape_value *platform_info = platform ? &platform->info : &cltape_null;
    return (struct cltape_device_identity){
        .name = cltape_info_text(&device->info, CL_DEVICE_NAME),
        .vendor = cltape_info_text(&device->info, CL_DEVICE_VENDOR),
        .version = cltape_info_text(&device->info, CL_DEVICE_VERSION),
        .driver = cltape_info_text(&device->info, CL_DRIVER_VERSION),
        .type = cltape_info_device_type(&device->info),
        .platform = cltape_info_text(platform_info, CL_PLATFORM_NAME),
        .platform_version = cltape_info_text(platform_info, CL_PLATFORM_VERSION),
        .info = &device->info,
        .platform_info = platform_info,
    };
}

const char *cltape_memory_type_name(const struct cltape_memory *memory)
{
    /* In the order of cl_mem_object_type. */
    static const char *const names[] = {"buffer",         "image2d", "image3d",
                                        "image2d_array",  "image1d", "image1d_array",
                                        "image1d_buffer", "pipe"};
    if (cltape_id_type(memory->id) == CLTAPE_ALLOCATION)
        return "allocation";
    uint64_t index = memory->type - CL_MEM_OBJECT_BUFFER;
    return index < G_N_ELEMENTS(names) ? names[index] : "unknown";
}

static const char *qualifier(const struct cltape_value *info)
{
    uint64_t access = cltape_info_number(info, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    uint64_t space = cltape_info_number(info, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    bool is_const =
        cltape_info_number(info, CL_KERNEL_ARG_TYPE_QUALIFIER) & CL_KERNEL_ARG_TYPE_CONST;
    if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY)
        return "read_only ";
    if (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        return "write_only ";
    if (access == CL_KERNEL_ARG_ACCESS_READ_WRITE)
        return "read_write ";
    if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL)
        return is_const ? "global const " : "global ";
    if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
        return "constant ";
    return space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "local " : "";
}

void cltape_put_parameter(GString *out, const struct cltape_value *info)
{
    const char *name = cltape_info_text(info, CL_KERNEL_ARG_NAME);
    cltape_put(out, qualifier(info));
    cltape_put(out, cltape_info_text(info, CL_KERNEL_ARG_TYPE_NAME));
    cltape_put(out, *name ? " " : "");
    cltape_put(out, name);
}

void cltape_put_kernel_parameter(GString *out, const struct cltape_state *state,
                                 const struct cltape_recorded_object *kernel, uint64_t index)
{
    const struct cltape_value *infos = &kernel->kernel.parameters;
    if (cltape_value_length(cltape_value_item(infos, 0))) {
        cltape_put_parameter(out, cltape_value_item(infos, index));
        return;
    }
    const char *name = cltape_state_kernel_name(state, kernel->id);
    const char *declared =
        name ? cltape_code_parameters(
                   cltape_program_table_find(&state->program_table, kernel->owner), name)
             : NULL;
    /* Another count than the driver's means that a macro stands for some of them. */
    g_auto(GStrv) parameters = g_strsplit(declared ? declared : "", ",", 0);
    if (g_strv_length(parameters) == infos->count && index < infos->count)
        g_string_append(out, g_strstrip(parameters[index]));
}
