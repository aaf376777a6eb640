/* The steps that turn a module into checked code, in their order. Those that add something call the
 * functions in helpers.cl, which are linked in last. */
#pragma once

#include "inspector/ir/analysis.h"
#include "inspector/ir/editing.h"
#include "model/programs/checked_code.h"

struct cltape_checked_module {
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    enum cltape_checked_field kind; /* which of the modules it is */
    struct cltape_arena *arena;     /* of the notes */
    GArray *variables; /* their notes, as cltape_value, from CLTAPE_MOST_ARGUMENTS on */
};

static inline LLVMValueRef cltape_checked_ulong(const struct cltape_checked_module *checked,
                                                uint64_t number)
{
    return LLVMConstInt(LLVMInt64TypeInContext(LLVMGetModuleContext(checked->module)), number,
                        false);
}

/* Calls a helper that returns nothing. */
#define CLTAPE_CALL_HELPER(checked, name, ...)                                     \
    cltape_ir_call((checked)->builder, name,                                       \
                   LLVMVoidTypeInContext(LLVMGetModuleContext((checked)->module)), \
                   (LLVMValueRef[]){__VA_ARGS__, NULL})

/* Returns the role of the built-in that an instruction calls, or PURE if it calls none. */
static inline enum cltape_ir_role cltape_checked_role(LLVMValueRef instruction)
{
    LLVMValueRef callee = cltape_ir_callee(instruction);
    return callee && LLVMIsDeclaration(callee) ? cltape_ir_find_builtin(instruction)->role
                                               : CLTAPE_IR_PURE;
}

/* Returns a copy of a text or a list that lasts as long as the notes. */
static inline struct cltape_value cltape_checked_keep(const struct cltape_checked_module *checked,
                                                      struct cltape_value value)
{
    return cltape_value_copy(checked->arena, &value);
}

/* lanes.c: makes an access to some lanes of a vector leave the others alone. */
void cltape_lanes_separate(const struct cltape_checked_module *checked);

/* watches.c: tests each loaded value for the mark, and each result for being finite. */
void cltape_watches_add(const struct cltape_checked_module *checked);

/* variables.c: fills each private variable. Functions are inlined after this step. */
void cltape_variables_fill_private(const struct cltape_checked_module *checked);

/* variables.c: fills a kernel's local memory, and returns its NOTES_VARIABLES. */
struct cltape_value cltape_variables_fill_local(const struct cltape_checked_module *checked,
                                                const struct cltape_ir_analysis *kernel);

/* notes.c: returns a kernel's notes. */
struct cltape_value cltape_notes_write(const struct cltape_checked_module *checked,
                                       const struct cltape_ir_analysis *kernel,
                                       struct cltape_value variables);

/* aliasing.c: sets the fields NOTES_PUNS and NOTES_PARTS_PARAMETERS of a kernel's notes. */
void cltape_aliasing_note(const struct cltape_ir_analysis *kernel, struct cltape_value *notes);

/* generic.c: gives accesses through generic pointers their true address space. */
void cltape_generic_pointers_resolve(const struct cltape_checked_module *checked);

/* arithmetic.c: tests each operation whose result can be undefined. */
void cltape_arithmetic_test(const struct cltape_checked_module *checked);

/* images.c: tests each read and write of an image. */
void cltape_images_test(const struct cltape_checked_module *checked);

/* images.c: returns where a read gets its sampler: the constant with its bits, or a kernel's
 * parameter. Returns NULL if it has none, or if that is not known. */
LLVMValueRef cltape_image_sampler(LLVMValueRef read);

/* images.c: whether a read gives integers. */
bool cltape_image_reads_integers(LLVMValueRef read);

/* notes.c: returns the index of a kernel's parameter, or -1 for any other value. */
int cltape_kernel_parameter_index(LLVMValueRef value);
