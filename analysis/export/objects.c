#include "analysis/export/objects.h"

#include <inttypes.h>

const char *cltape_objects_express(struct cltape_listing *listing, cltape_id id)
{
    const struct cltape_memory *memory = g_hash_table_lookup(listing->memories, cltape_pointer(id));
    if (!memory || memory->type == CL_MEM_OBJECT_PIPE)
        return NULL;
    const char *variable = cltape_listing_variable(listing, id);
    const char *members = g_hash_table_lookup(listing->allocators, cltape_pointer(id));
    if (cltape_id_type(id) == CLTAPE_ALLOCATION && !members)
        return NULL;
    if (members)
        members = cltape_format(listing, ".start = %s, %s", variable, members);
    else if (memory->type == CL_MEM_OBJECT_BUFFER)
        members = cltape_format(listing, ".mem = %s", variable);
    else
        members =
            cltape_format(listing, ".mem = %s, .region = {%" PRIu64 ", %" PRIu64 ", %" PRIu64 "}",
                          variable, memory->extent[0], memory->extent[1], memory->extent[2]);
    return cltape_format(listing, "(struct object){%s, .size = %" PRIu64 "}", members,
                         memory->size);
}

/* An allocation does not know its context, so that is noted here. */
static cltape_id note_allocation(struct cltape_listing *listing, const struct cltape_call *call)
{
    const struct cltape_recorded_object *allocation =
        cltape_ledger_allocation_at(&listing->walk->state.ledger, call->result.number);
    if (!allocation || !CLTAPE_ARG_ID(call, context))
        return 0;
    const char *members = cltape_format(
        listing, ".context = %s%s", cltape_listing_variable(listing, CLTAPE_ARG_ID(call, context)),
        call->function->id == CLTAPE_ID_clSVMAlloc ? "" : ", .is_usm = true");
    g_hash_table_insert(listing->allocators, cltape_pointer(allocation->id),
                        (void *)g_intern_string(members));
    return allocation->id;
}

void cltape_objects_fill_new(struct cltape_listing *listing, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    cltape_id id = operation == CLTAPE_OP_ALLOCATE     ? note_allocation(listing, call)
                   : operation == CLTAPE_OP_CREATE_MEM ? call->result.number
                                                       : 0;
    const struct cltape_memory *memory = g_hash_table_lookup(listing->memories, cltape_pointer(id));
    if (!listing->masks->fills || !memory || memory->parent ||
        (operation == CLTAPE_OP_CREATE_MEM &&
         memory->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return;
    const char *object = cltape_objects_express(listing, id);
    if (object)
        cltape_emit(listing, "fill_new(%s, %s);", object,
                    listing->masks->has_noise ? "NOISE" : "ZEROES");
}
