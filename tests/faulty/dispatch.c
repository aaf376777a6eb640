/* The table that the loader calls. Each slot injects any fault that is due, and then calls the
 * layers. */
#include "commands.h"
#include "faults.h"
#include "layers.h"
#include "signatures.h"

#define DEFINE_STATUS(name, ...)                                           \
    static cl_int enter_##name(PARAMETERS(__VA_ARGS__))                    \
    {                                                                      \
        cl_int error = faults_inject(FUNCTION_##name);                     \
        return error ? error : faulty_layers.name(ARGUMENTS(__VA_ARGS__)); \
    }

#define DEFINE_POINTER(name, ...)                                         \
    static void *enter_##name(PARAMETERS(__VA_ARGS__))                    \
    {                                                                     \
        cl_int error = faults_inject(FUNCTION_##name);                    \
        return error ? NULL : faulty_layers.name(ARGUMENTS(__VA_ARGS__)); \
    }

#define DEFINE_VOID(name, ...)                          \
    static void enter_##name(PARAMETERS(__VA_ARGS__))   \
    {                                                   \
        if (!faults_inject(FUNCTION_##name))            \
            faulty_layers.name(ARGUMENTS(__VA_ARGS__)); \
    }

#define DEFINE_CREATE(name, type, ...)                                \
    static type enter_##name(PARAMETERS(__VA_ARGS__), cl_int *status) \
    {                                                                 \
        cl_int error = faults_inject(FUNCTION_##name);                \
        if (error)                                                    \
            return fail_with(error, status);                          \
        return faulty_layers.name(ARGUMENTS(__VA_ARGS__), status);    \
    }

#define DEFINE_TRANSFER(name, type, blocking, ...)                             \
    static cl_int enter_##name(PARAMETERS(__VA_ARGS__), EVENT_PARAMETERS)      \
    {                                                                          \
        cl_int error = faults_inject(FUNCTION_##name);                         \
        if (error)                                                             \
            return error;                                                      \
        if (faults_drop(FUNCTION_##name))                                      \
            return command_enqueue_empty(p1, type, blocking, EVENT_ARGUMENTS); \
        return faulty_layers.name(ARGUMENTS(__VA_ARGS__), EVENT_ARGUMENTS);    \
    }

#define DEFINE_COMMAND(name, ...) DEFINE_STATUS(name, __VA_ARGS__, EVENT_TYPES)
#define DEFINE_MAP(name, ...) DEFINE_CREATE(name, void *, __VA_ARGS__, EVENT_TYPES)

#define FUNCTION(name, kind, ...) DEFINE_##kind(name, __VA_ARGS__)
#include "functions.def"
#undef FUNCTION

const cl_icd_dispatch faulty_dispatch = {
#define FUNCTION(name, ...) .name = enter_##name,
#include "functions.def"
#undef FUNCTION
};
