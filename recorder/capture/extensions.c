#include "recorder/capture/extensions.h"

#include "recorder/capture/capture.h"
#include "recorder/capture/objects/identities.h"
#include "recorder/capture/process.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* One trampoline serves any function, even an unknown one: OpenCL's parameters are all integers or
 * pointers, which 64-bit ABIs pass in one word each, and the caller cleans up. */
static_assert(sizeof(void *) == sizeof(uint64_t), "trampolines need a 64-bit ABI");

#define SIXTEEN(X) \
    X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(a), X(b), X(c), X(d), X(e), X(f)
#define PARAMETER(n) uint64_t word##n
#define ARGUMENT(n) word##n
#define WORD(n) words[0x##n]

typedef uint64_t CL_API_CALL any_function(SIXTEEN(PARAMETER));

enum {
    TRAMPOLINE_COUNT = 0x200
};

/* Each platform has its own address for a function, and so needs its own binding. */
static struct binding {
    const struct cltape_function *function; /* NULL for one that the table lacks */
    cltape_entry_point target;
    const union cltape_dispatch *driver;
    char name[96];
    atomic_uint noted_generation;
} bindings[TRAMPOLINE_COUNT];
static size_t binding_count;

static __attribute__((noinline)) uint64_t call_through(struct binding *binding, uint64_t *words)
{
    const struct cltape_function *function = binding->function;
    if (!function) {
        if (binding->noted_generation != cltape_generation() &&
            cltape_capture_note_gap(binding->name,
                                    "is an extension function that cltape does not know"))
            binding->noted_generation = cltape_generation();
        return ((any_function *)binding->target)(SIXTEEN(WORD));
    }
    /* The caller leaves anything in the upper half of a 32-bit argument's word. */
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        if (parameter->kind == CLTAPE_KIND_SIGNED)
            words[i] = (uint64_t)(int32_t)words[i];
        else if (parameter->kind == CLTAPE_KIND_NUMBER && parameter->width == sizeof(uint32_t))
            words[i] = (uint32_t)words[i];
    }
    return cltape_capture_call(function, binding->target, binding->driver, words);
}

// clang-format off
#define EACH_16(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
                      X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define EACH_64(X, n, a, b, c, d) EACH_16(X, n##a) EACH_16(X, n##b) EACH_16(X, n##c) EACH_16(X, n##d)
#define EACH_256(X, n) EACH_64(X, n, 0, 1, 2, 3) EACH_64(X, n, 4, 5, 6, 7) \
                       EACH_64(X, n, 8, 9, a, b) EACH_64(X, n, c, d, e, f)
#define EACH_TRAMPOLINE(X) EACH_256(X, 0x0) EACH_256(X, 0x1)

#define DEFINE_TRAMPOLINE(index) \
    static uint64_t CL_API_CALL trampoline_##index(SIXTEEN(PARAMETER)) \
    { \
        return call_through(&bindings[index], (uint64_t[]){SIXTEEN(ARGUMENT)}); \
    }
#define NAME_TRAMPOLINE(index) trampoline_##index,

EACH_TRAMPOLINE(DEFINE_TRAMPOLINE)
static any_function *const trampolines[TRAMPOLINE_COUNT] = {EACH_TRAMPOLINE(NAME_TRAMPOLINE)};
// clang-format on

/* Returns NULL for a function that the table lacks, or whose signature depends on an extension
 * version that the driver does not state. */
static const struct cltape_function *find_signature(struct cltape_capture *capture,
                                                    const char *name)
{
    const struct cltape_function *function = cltape_function_find(name);
    if (!function || !cltape_function_older(function))
        return function;
    void *platform =
        CLTAPE_HAS(capture->call.function, platform) ? CLTAPE_RAW(capture, platform) : NULL;
    cl_version version = cltape_devices_command_buffer_version(capture->driver, platform);
    return version ? cltape_function_revision(function, version) : NULL;
}

static bool is_about_the_loader(const char *name)
{
    return strcmp(name, "clGetICDLoaderInfoOCLICD") == 0 ||
           strncmp(name, "clIcd", strlen("clIcd")) == 0;
}

void cltape_extensions_after_lookup(struct cltape_capture *capture)
{
    const char *name = cltape_value_text(CLTAPE_ARG(&capture->call, func_name));
    if (!capture->result || is_about_the_loader(name))
        return;
    const struct cltape_function *function = find_signature(capture, name);
    cltape_entry_point target = cltape_entry_point_of(cltape_pointer(capture->result));

    cltape_state_lock();
    size_t index = 0;
    while (index < binding_count &&
           (bindings[index].target != target || bindings[index].function != function))
        index++;
    if (index == binding_count && index < TRAMPOLINE_COUNT) {
        bindings[index] =
            (struct binding){.function = function, .target = target, .driver = capture->driver};
        snprintf(bindings[index].name, sizeof bindings[index].name, "%s", name);
        binding_count++;
    }
    cltape_state_unlock();

    if (index < TRAMPOLINE_COUNT)
        capture->result = (uintptr_t)trampolines[index];
    else
        cltape_emit_note(CLTAPE_NOTE_GAP, "%s was one extension function too many to wrap", name);
}
