#include "replayer/adapt/optional_features.h"

#include "quirks/builds.h"
#include "replayer/plan/abilities.h"

#define FOREIGN_BINARY                                                                            \
    "this driver does not take the program's binary; record again with --from-source, or give a " \
    "trace that built it with --programs-from"

/* The options that every compiler must take. Drivers differ in how they read quotes. */
#define CORE_OPTION                                                                               \
    "^(-[DI][^\"']*|-w|-Werror|-create-library|-enable-link-options|-cl-(std=CL1\\.1|mad-enable|" \
    "single-precision-constant|denorms-are-zero|opt-disable|no-signed-zeros|finite-math-only|"    \
    "unsafe-math-optimizations|fast-relaxed-math))$"

static bool takes_option(const struct cltape_pairing *pairing, const char *option)
{
    if (g_regex_match_simple("^-cl-std=CL\\d\\.\\d$", option, G_REGEX_RAW, 0))
        return !cltape_lacks_language(pairing, cltape_version_parse(option));
    if (g_str_equal(option, "-cl-kernel-arg-info"))
        return !cltape_lacks_version(pairing, CL_MAKE_VERSION(1, 2, 0));
    return g_regex_match_simple(CORE_OPTION, option, G_REGEX_RAW, 0);
}

static bool has_optional_option(const struct cltape_pairing *pairing, const char *options)
{
    g_autoptr(GPtrArray) words = cltape_options_split(options ? options : "");
    for (guint i = 0; i < words->len; i++)
        if (!takes_option(pairing, words->pdata[i]))
            return true;
    return false;
}

static bool has_optional_property(const struct cltape_call *call)
{
    const struct cltape_value *list = CLTAPE_ARG(call, properties);
    for (size_t i = 0; i < cltape_value_length(list); i += 2) {
        uint64_t name = list->items[i].number;
        if (name && name != CL_CONTEXT_PLATFORM && name != CL_QUEUE_PROPERTIES)
            return true;
    }
    return false;
}

static bool lacks_queue_flags(const struct cltape_pairing *pairing, const struct cltape_call *call)
{
    const struct cltape_value *flags = CLTAPE_ARG(call, properties);
    if (flags->type == CLTAPE_VALUE_LIST)
        flags = cltape_value_lookup(flags, CL_QUEUE_PROPERTIES);
    return cltape_lacking_bits(pairing, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, flags->number);
}

/* Extensions have capabilities of their own, and these core calls may be left out. */
static bool is_optional_call(const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    bool is_image_from_object =
        CLTAPE_HAS(function, image_desc) && cltape_memory_requested(call).parent;
    return (size_t)function->id >= CLTAPE_SLOT_COUNT || is_image_from_object ||
           function->operation == CLTAPE_OP_SET_QUEUE_PROPERTY ||
           function->operation == CLTAPE_OP_SET_EXEC_INFO ||
           function->id == CLTAPE_ID_clSetDefaultDeviceCommandQueue ||
           function->id == CLTAPE_ID_clSetProgramSpecializationConstant ||
           function->id == CLTAPE_ID_clTerminateContextKHR;
}

static bool is_foreign_binary(const struct cltape_engine *engine,
                              const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    bool creates = CLTAPE_HAS(call->function, binaries);
    const struct cltape_object *program = cltape_object_lookup(
        engine, creates ? &call->result : CLTAPE_ARG(call, program), CLTAPE_PROGRAM);
    if (call->status != CL_SUCCESS || (program && program->is_imitation))
        return false;
    bool builds =
        call->function->operation == CLTAPE_OP_BUILD && program && program->program.is_from_binary;
    return invocation->status == CL_INVALID_BINARY ? creates || builds
                                                   : builds && !invocation->pairing->is_identical;
}

static bool lacks_tool(const struct cltape_pairing *pairing, cl_int status)
{
    return (status == CL_COMPILER_NOT_AVAILABLE &&
            !cltape_info_number(&pairing->abilities, CL_DEVICE_COMPILER_AVAILABLE)) ||
           (status == CL_LINKER_NOT_AVAILABLE &&
            !cltape_info_number(&pairing->abilities, CL_DEVICE_LINKER_AVAILABLE));
}

static bool divides_otherwise(const struct cltape_invocation *invocation)
{
    return invocation->call->function->operation == CLTAPE_OP_CREATE_SUB_DEVICES &&
           (!invocation->pairing->is_identical ||
            cltape_answers_otherwise(invocation->pairing, CL_DEVICE_MAX_COMPUTE_UNITS));
}

const char *cltape_optional_feature_lacked(const struct cltape_engine *engine,
                                           const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_pairing *pairing = invocation->pairing;
    cl_int status = invocation->status;
    if (lacks_tool(pairing, status))
        return "this device has no compiler or no linker; choose another with --on";
    if (is_foreign_binary(engine, invocation))
        return FOREIGN_BINARY;
    if (divides_otherwise(invocation))
        return "this device divides in other ways";
    if (status == CL_INVALID_QUEUE_PROPERTIES && lacks_queue_flags(pairing, call))
        return "this device has other kinds of queues";
    if (cltape_is_option_error(status) && !pairing->is_identical &&
        (has_optional_option(pairing, cltape_value_text(CLTAPE_ARG(call, options))) ||
         has_optional_option(pairing, engine->options->build_options)))
        return "this compiler does not know one of the options";
    if (!cltape_has_other_features(pairing))
        return NULL;
    if (CLTAPE_HAS(call->function, il))
        return "this device takes other intermediate languages, or none";
    if ((status == CL_INVALID_PROPERTY || status == CL_INVALID_QUEUE_PROPERTIES) &&
        has_optional_property(call))
        return "this driver knows other properties";
    if ((status == CL_INVALID_OPERATION || status == CL_IMAGE_FORMAT_NOT_SUPPORTED) &&
        is_optional_call(call))
        return "this device has other optional features";
    return NULL;
}

/* A trace does not list the recorded device's image formats, so any refusal of one is believed. */
static bool may_have_lacked_image(const struct cltape_call *call, cl_int status)
{
    bool is_about_image =
        status == CL_INVALID_IMAGE_SIZE || status == CL_IMAGE_FORMAT_NOT_SUPPORTED ||
        (status == CL_INVALID_OPERATION && !cltape_function_enqueues(call->function));
    return is_about_image &&
           (CLTAPE_HAS(call->function, image_format) || cltape_function_enqueues(call->function));
}

const char *cltape_optional_feature_gained(const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_function *function = call->function;
    struct cltape_pairing recorded = cltape_pairing_as_recorded(invocation->pairing);
    cl_int status = invocation->recorded_result.status;
    if (divides_otherwise(invocation))
        return "the recorded device divides in other ways";
    if (invocation->pairing->is_identical && !cltape_has_other_features(invocation->pairing))
        return NULL;
    bool was_lacking =
        may_have_lacked_image(call, status) || CLTAPE_HAS(function, il) ||
        CLTAPE_HAS(function, kernel_names) ||
        (status == CL_INVALID_OPERATION && !cltape_function_enqueues(function) &&
         (is_optional_call(call) || cltape_has_other_features(invocation->pairing))) ||
        (status == CL_INVALID_QUEUE_PROPERTIES && lacks_queue_flags(&recorded, call)) ||
        ((status == CL_INVALID_PROPERTY || status == CL_INVALID_QUEUE_PROPERTIES) &&
         has_optional_property(call)) ||
        (cltape_is_option_error(status) &&
         has_optional_option(&recorded, cltape_value_text(CLTAPE_ARG(call, options))));
    return was_lacking ? "the recorded device has other optional features" : NULL;
}
