#include "format/api/trampolines.h"

#include <assert.h>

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

static struct cltape_binding bindings[TRAMPOLINE_COUNT];
static size_t binding_count;

static __attribute__((noinline)) uint64_t call_through(struct cltape_binding *binding,
                                                       uint64_t *words)
{
    const struct cltape_function *function = binding->function;
    /* The caller leaves anything in the upper half of a 32-bit argument's word. */
    for (size_t i = 0; function && i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        if (parameter->kind == CLTAPE_KIND_SIGNED)
            words[i] = (uint64_t)(int32_t)words[i];
        else if (parameter->kind == CLTAPE_KIND_NUMBER && parameter->width == sizeof(uint32_t))
            words[i] = (uint32_t)words[i];
    }
    return binding->call(binding, words);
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

cltape_entry_point cltape_trampoline_bind(const struct cltape_binding *binding)
{
    size_t index = 0;
    while (index < binding_count && (bindings[index].target != binding->target ||
                                     bindings[index].function != binding->function))
        index++;
    if (index == TRAMPOLINE_COUNT)
        return NULL;
    if (index == binding_count)
        bindings[binding_count++] = *binding;
    return (cltape_entry_point)trampolines[index];
}

uint64_t cltape_invoke_unknown(cltape_entry_point target, const uint64_t *words)
{
    return ((any_function *)target)(SIXTEEN(WORD));
}
