/* The analysis of one kernel, with all the functions that it calls. Its steps are declared below,
 * in their order.
 *
 * An *access* is one load or store, by an instruction or a built-in. An *object* is what an access
 * may reach: the memory behind a parameter, or a variable. Objects have numbers. Those up to
 * CLTAPE_LAST_PARAMETER_BIT are global memory, numbered as facts.h numbers sources. The rest are
 * private, local or constant variables, and several share a number if there are too many.
 *
 * No step asks in which order accesses happen, or from where a function was called. */
#pragma once

#include "inspector/ir/builtins.h"
#include "inspector/ir/graph.h"
#include "inspector/ir/offsets.h"
#include "model/programs/facts.h"

enum {
    CLTAPE_IR_INDIRECT = CLTAPE_LAST_PARAMETER_BIT,
    CLTAPE_IR_FIRST_VARIABLE
};

/* What is known of an element in memory. A mask of these describes all that may be there. */
enum cltape_ir_trait {
    CLTAPE_IR_WIDTHS = 1 | 2 | 4 | 8, /* each width in bytes is its own bit */
    CLTAPE_IR_REAL = 1 << 4,
    CLTAPE_IR_INTEGER = 1 << 5,
    CLTAPE_IR_SIGNED = 1 << 6,
    CLTAPE_IR_UNSIGNED = 1 << 7,
    CLTAPE_IR_TYPELESS = 1 << 8,   /* it is zero, or was copied as bytes, and so fits any type */
    CLTAPE_IR_COMPUTED = 1 << 9,   /* it is neither a copy nor a constant */
    CLTAPE_IR_UNFOLLOWED = 1 << 10 /* it may be anything */
};

struct cltape_ir_access {
    LLVMValueRef instruction, pointer;
    enum cltape_ir_role role; /* of the built-in, or of the one that does the same; or PURE */
    bool is_store;
    struct cltape_ir_offset offset;
    int64_t size, alignment; /* in bytes */

    /* The bytes are those of `value`, which a load gives and a store takes. Or a store has those of
     * the load `source`. Each element has the `traits` too, which may be all that is known. */
    LLVMValueRef value;
    const struct cltape_ir_access *source;
    unsigned traits;

    struct cltape_ir_set objects;
    bool may_store_address; /* of a variable */
    const void *phase;      /* it differs between two accesses only if a barrier parts them */
};

struct cltape_ir_analysis {
    LLVMValueRef kernel;
    LLVMTargetDataRef layout;
    bool has_relaxed_math;
    GPtrArray *functions, *instructions;
    GHashTable *builtins; /* by callee; the kernels of a module share this */
    GHashTable *offsets;

    GPtrArray *accesses; /* those of one instruction are together, and its loads come first */
    GHashTable *loads;   /* the access that gives each loaded value */

    struct cltape_ir_set local_objects;
    struct cltape_ir_set filled_objects; /* that hold something when the kernel starts */
};

/* Fills in `functions` and `instructions`, with all that the kernel reaches. */
void cltape_ir_list_instructions(struct cltape_ir_analysis *analysis);

/* Returns NULL unless the instruction calls something that the module does not define. */
const struct cltape_ir_builtin *cltape_ir_builtin_of(const struct cltape_ir_analysis *analysis,
                                                     LLVMValueRef instruction);

/* Returns the kernel's node of metadata with that name, or NULL. */
LLVMValueRef cltape_ir_kernel_metadata(const struct cltape_ir_analysis *analysis, const char *name);

/* Returns the type of one of the kernel's parameters as OpenCL C spells it, or "". */
const char *cltape_ir_parameter_type(const struct cltape_ir_analysis *analysis, unsigned index);

/* Returns the traits that a scalar type shows. */
unsigned cltape_ir_traits_of(const struct cltape_ir_analysis *analysis, LLVMTypeRef type);

/* Says whether a parameter of the kernel is a buffer, an image or a pipe. */
bool cltape_ir_is_memory_parameter(const struct cltape_ir_analysis *analysis, unsigned index);

static inline bool cltape_ir_is_atomic_update(const struct cltape_ir_access *access)
{
    return access->role >= CLTAPE_IR_ATOMIC_ADD;
}

static inline bool cltape_ir_may_alias(const struct cltape_ir_access *first,
                                       const struct cltape_ir_access *second)
{
    return cltape_ir_sets_meet(first->objects, second->objects) &&
           cltape_ir_may_overlap(first->offset, first->size, second->offset, second->size);
}

/* Returns an object's node in a graph. */
static inline const void *cltape_ir_object_node(unsigned object)
{
    return GUINT_TO_POINTER(object + 1);
}

/* accesses.c: lists the accesses. */
void cltape_ir_find_accesses(struct cltape_ir_analysis *analysis);

/* objects.c: finds the objects that each access may reach. */
void cltape_ir_find_objects(struct cltape_ir_analysis *analysis);

/* control.c: gives each access its phase. */
void cltape_ir_find_phases(struct cltape_ir_analysis *analysis);

/* control.c: connects each branch to the blocks that run or not as it decides. */
void cltape_ir_connect_branches(struct cltape_ir_graph *graph, LLVMValueRef function);

/* flow.c: sets the `sources` and `freedoms` of each object in global memory. */
void cltape_ir_find_flow(const struct cltape_ir_analysis *analysis,
                         struct cltape_parameter_facts objects[CLTAPE_IR_FIRST_VARIABLE]);

/* What the searches for one object's stores share. */
struct cltape_ir_origins {
    int64_t budget;
    uint64_t loaded; /* the objects in global memory that some stored byte was loaded from */
};

/* origins.c: returns the traits of the element that begins so many bytes into a store. They have a
 * width, unless the store gives that byte no value or a typeless one. Each step of the search takes
 * one from the budget, and without any left the store's own type counts. */
unsigned cltape_ir_stored_traits(const struct cltape_ir_analysis *analysis,
                                 const struct cltape_ir_access *store, int64_t at,
                                 struct cltape_ir_origins *origins);

/* origins.c: returns the scalar that a byte of a type belongs to, and makes `at` relative to it.
 * Padding gives NULL. */
LLVMTypeRef cltape_ir_scalar_at(LLVMTargetDataRef layout, LLVMTypeRef type, int64_t *at);

/* shapes.c: sets the `shape` and `copied` of an object that is written. */
void cltape_ir_find_shape(const struct cltape_ir_analysis *analysis, unsigned object,
                          struct cltape_parameter_facts *facts);
