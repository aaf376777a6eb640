/* Linked into `cltape` under ASan. It hands C++'s `new` and `delete` to the C library's own heap.
 *
 * cltape has no C++, so only the drivers' compilers call these. Their code is not instrumented, and
 * ASan's allocator would make each compilation take half as long again. All that comes from malloc,
 * such as PoCL's objects and buffers, is still checked. */
#include <stddef.h>

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *memory) __asm__("__libc_free");

/* Defines a function under its mangled name. Any further arguments of the operator are ignored. */
#define OPERATOR(type, name, ...)                                                            \
    __attribute__((visibility("default"))) type cxx_##name(__VA_ARGS__) __asm__("_Z" #name); \
    type cxx_##name(__VA_ARGS__)

// clang-format off
#define NEW(name) OPERATOR(void *, name, size_t size) { return libc_malloc(size); }
#define ALIGNED_NEW(name) \
    OPERATOR(void *, name, size_t size, size_t alignment) { return libc_memalign(alignment, size); }
#define DELETE(name) OPERATOR(void, name, void *memory) { libc_free(memory); }

#define ALL_FORMS(new, delete)                       \
    NEW(new##m)                                      \
    NEW(new##mRKSt9nothrow_t)                        \
    ALIGNED_NEW(new##mSt11align_val_t)               \
    ALIGNED_NEW(new##mSt11align_val_tRKSt9nothrow_t) \
    DELETE(delete##Pv)                               \
    DELETE(delete##Pvm)                              \
    DELETE(delete##PvRKSt9nothrow_t)                 \
    DELETE(delete##PvSt11align_val_t)                \
    DELETE(delete##PvmSt11align_val_t)               \
    DELETE(delete##PvSt11align_val_tRKSt9nothrow_t)

ALL_FORMS(nw, dl) /* for one object */
ALL_FORMS(na, da) /* for an array */
// clang-format on
