#include "format/api/api.h"

#include "format/api/vocabulary.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>

/* The table must agree with the system's headers: on each slot's place, and on each prototype that
 * they declare. The last slot is missing from older headers, and the Direct3D ones have no type. */
#define CLTAPE_ENTRY(identifier, name, ...) CLTAPE_PROTOTYPE(name, __VA_ARGS__);
// NOLINTBEGIN(readability-redundant-declaration)
#include "format/api/dispatch.def"
#include "format/api/extensions.def"
// NOLINTEND(readability-redundant-declaration)
#undef CLTAPE_ENTRY

#define CHECK_SLOT(name, id) \
    static_assert(offsetof(cl_icd_dispatch, name) == (id) * sizeof(void *), "wrong slot");
#define CLTAPE_ENTRY(identifier, name, ...) CHECK_SLOT(name, CLTAPE_ID_##identifier)
#define CLTAPE_WITHOUT_3_1
#include "format/api/dispatch.def"
#undef CLTAPE_WITHOUT_3_1
#undef CLTAPE_ENTRY

#define WORD_OF_NOTHING(call) ((call), 0)
#define WORD_OF_STATUS(call) (uint64_t)(call)
#define WORD_OF_HANDLE WORD_OF_STATUS
#define WORD_OF_ADDRESS WORD_OF_STATUS
#define WORD_OF_OPAQUE WORD_OF_STATUS
#define CLTAPE_ENTRY(identifier, name, result, ...)                                       \
    static uint64_t invoke_##identifier(cltape_entry_point target, const uint64_t *words) \
    {                                                                                     \
        (void)words;                                                                      \
        return CLTAPE_BY_RESULT(WORD_OF_, result)(((CLTAPE_POINTER_TYPE(                  \
            result, __VA_ARGS__))target)(CLTAPE_EACH(CLTAPE_FROM_WORD, __VA_ARGS__)));    \
    }
#include "format/api/table.def"
#undef CLTAPE_ENTRY

#define DESCRIBE_RESULT(type, kind, detail)           \
    {                                                 \
        "result", CLTAPE_KIND_##kind, detail, 0, 0, 0 \
    }
#define DESCRIBE(index, type, name, kind, detail, width, length, fixed_length)      \
    {                                                                               \
#name, CLTAPE_KIND_##kind, detail, width, CLTAPE_ARG_##length, fixed_length \
    }
#define DESCRIBE_NONE \
    {                 \
        0             \
    }
#define PLACE(index, type, name, ...) [CLTAPE_ARG_##name] = ((index) + 1)
#define PLACE_NONE 0

const struct cltape_function cltape_functions[CLTAPE_FUNCTION_COUNT] = {
#define CLTAPE_ENTRY(identifier, symbol, returns, ...)                       \
    {                                                                        \
        .name = #symbol,                                                     \
        .id = CLTAPE_ID_##identifier,                                        \
        .operation = CLTAPE_PASTE(CLTAPE_OP_, CLTAPE_FIRST(__VA_ARGS__, ~)), \
        .result = DESCRIBE_RESULT returns,                                   \
        .parameter_count = CLTAPE_ARITY(__VA_ARGS__),                        \
        .parameters = {CLTAPE_EACH(DESCRIBE, __VA_ARGS__)},                  \
        .positions = {CLTAPE_EACH(PLACE, __VA_ARGS__)},                      \
        .invoke = invoke_##identifier,                                       \
    },
#include "format/api/table.def"
#undef CLTAPE_ENTRY
};

const struct cltape_function *cltape_function_find(const char *name)
{
    for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++)
        if (strcmp(cltape_functions[id].name, name) == 0)
            return &cltape_functions[id];
    return NULL;
}

const struct cltape_function *cltape_function_older(const struct cltape_function *function)
{
    bool is_last = function->id + 1 >= CLTAPE_FUNCTION_COUNT;
    return !is_last && strcmp(function[1].name, function->name) == 0 ? function + 1 : NULL;
}

const struct cltape_function *cltape_function_revision(const struct cltape_function *newest,
                                                       cl_version command_buffers)
{
    const struct cltape_function *older = cltape_function_older(newest);
    return older && command_buffers < CL_MAKE_VERSION(0, 9, 5) ? older : newest;
}

const struct cltape_function *cltape_function_lasting(const struct cltape_function *function)
{
    static const struct cltape_function unknown = {.name = "an unknown function",
                                                   .id = CLTAPE_FUNCTION_COUNT};
    return function->id < CLTAPE_FUNCTION_COUNT ? function : &unknown;
}
