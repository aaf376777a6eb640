#include "model/state/ledger.h"

#include "common/id_table.h"
#include "model/state/builds.h"

static void destroy_object(void *data)
{
    struct cltape_recorded_object *object = data;
    if (cltape_id_type(object->id) == CLTAPE_PROGRAM) {
        g_bytes_unref(object->program.source);
        cltape_build_unref(object->program.build);
        g_clear_pointer(&object->program.parameter_lists, g_hash_table_unref);
    } else if (cltape_id_type(object->id) == CLTAPE_KERNEL) {
        g_free(object->kernel.arguments);
    }
    cltape_arena_release(&object->arena);
    g_free(object);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_addresses(const void *a, const void *b)
{
    return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

void cltape_ledger_init(struct cltape_ledger *ledger)
{
    *ledger = (struct cltape_ledger){
        .held = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, destroy_object),
        .releases = cltape_id_table_new(),
        .allocations = g_tree_new(compare_addresses),
        .departing = g_ptr_array_new(),
    };
}

void cltape_ledger_release(struct cltape_ledger *ledger)
{
    g_ptr_array_unref(ledger->departing);
    g_tree_unref(ledger->allocations);
    g_hash_table_unref(ledger->releases);
    g_hash_table_unref(ledger->held);
}

struct cltape_recorded_object *cltape_ledger_find(const struct cltape_ledger *ledger,
                                                  enum cltape_object_type type, cltape_id id)
{
    return id && cltape_id_type(id) == type ? g_hash_table_lookup(ledger->held, &id) : NULL;
}

struct cltape_recorded_object *cltape_ledger_obtain(struct cltape_ledger *ledger,
                                                    enum cltape_object_type type, cltape_id id)
{
    struct cltape_recorded_object *object = cltape_ledger_find(ledger, type, id);
    if (object || !id || cltape_id_type(id) != type || type >= CLTAPE_OBJECT_TYPE_COUNT)
        return object;
    object = g_new0(struct cltape_recorded_object, 1);
    object->id = id;
    object->references = 1;
    object->is_counted =
        type != CLTAPE_PLATFORM && type != CLTAPE_DEVICE && type != CLTAPE_MUTABLE_COMMAND;
    g_hash_table_insert(ledger->held, &object->id, object);
    return object;
}

uint64_t cltape_ledger_released_by(const struct cltape_ledger *ledger, cltape_id id)
{
    return cltape_id_table_get(ledger->releases, id);
}

struct cltape_recorded_object *cltape_ledger_allocation_at(const struct cltape_ledger *ledger,
                                                           uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(ledger->allocations, &address);
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(ledger->allocations);
    struct cltape_recorded_object *allocation = node ? g_tree_node_value(node) : NULL;
    return allocation && address - allocation->memory.address < allocation->memory.size ? allocation
                                                                                        : NULL;
}

/* Another thread may have been given the same address before a free returned. */
static void vacate_address(struct cltape_ledger *ledger,
                           const struct cltape_recorded_object *allocation)
{
    if (g_tree_lookup(ledger->allocations, &allocation->memory.address) == allocation)
        g_tree_remove(ledger->allocations, &allocation->memory.address);
}

void cltape_ledger_describe_memory(struct cltape_ledger *ledger, const struct cltape_memory *memory)
{
    bool is_allocation = cltape_id_type(memory->id) == CLTAPE_ALLOCATION;
    struct cltape_recorded_object *object =
        cltape_ledger_obtain(ledger, is_allocation ? CLTAPE_ALLOCATION : CLTAPE_MEM, memory->id);
    if (!object)
        return;
    vacate_address(ledger, object);
    object->memory = *memory;
    object->owner = memory->parent;
    if (is_allocation)
        g_tree_replace(ledger->allocations, &object->memory.address, object);
}

static void account(struct cltape_ledger *ledger, const struct cltape_recorded_object *object,
                    int sign)
{
    enum cltape_object_type type = cltape_id_type(object->id);
    struct cltape_recorded_object *context =
        cltape_ledger_find(ledger, CLTAPE_CONTEXT, object->context);
    struct cltape_recorded_object *program =
        cltape_ledger_find(ledger, CLTAPE_PROGRAM, object->owner);
    if (context && (type == CLTAPE_MEM || type == CLTAPE_ALLOCATION) && !object->memory.parent)
        context->bytes_held += (uint64_t)sign * object->memory.size;
    if (context && program && !program->is_revived && type == CLTAPE_KERNEL)
        program->program.kernel_count += (uint64_t)sign;
}

void cltape_ledger_charge(struct cltape_ledger *ledger, const struct cltape_recorded_object *object)
{
    account(ledger, object, 1);
}

/* A released object lives on while others need it, and a query can hand it out to be retained. */
void cltape_ledger_add_reference(struct cltape_ledger *ledger, cltape_id id)
{
    bool is_forgotten = !cltape_ledger_find(ledger, cltape_id_type(id), id);
    struct cltape_recorded_object *object = cltape_ledger_obtain(ledger, cltape_id_type(id), id);
    if (!object || !object->is_counted)
        return;
    if (cltape_ledger_released_by(ledger, id)) {
        object->is_revived = is_forgotten;
        cltape_id_table_set(ledger->releases, id, 0);
        object->references = object->released_by = 0;
    }
    object->references++;
}

void cltape_ledger_drop_reference(struct cltape_ledger *ledger, cltape_id id, uint64_t call)
{
    enum cltape_object_type type = cltape_id_type(id);
    struct cltape_recorded_object *object = cltape_ledger_find(ledger, type, id);
    if (!object || !object->is_counted || !object->references || --object->references)
        return;
    object->released_by = call;
    account(ledger, object, -1);
    cltape_id_table_set(ledger->releases, id, call);
    if (type != CLTAPE_DEVICE && type != CLTAPE_CONTEXT)
        g_ptr_array_add(ledger->departing, object);
}

void cltape_ledger_forget_departing(struct cltape_ledger *ledger)
{
    while (ledger->departing->len) {
        struct cltape_recorded_object *object =
            g_ptr_array_steal_index_fast(ledger->departing, ledger->departing->len - 1);
        if (cltape_id_type(object->id) == CLTAPE_ALLOCATION)
            vacate_address(ledger, object);
        g_hash_table_remove(ledger->held, &object->id);
    }
}

static int compare_objects(const void *first, const void *second)
{
    cltape_id a = (*(struct cltape_recorded_object *const *)first)->id;
    cltape_id b = (*(struct cltape_recorded_object *const *)second)->id;
    int by_type = compare_numbers(cltape_id_type(a), cltape_id_type(b));
    return by_type ? by_type : compare_numbers(a, b);
}

GPtrArray *cltape_ledger_list(const struct cltape_ledger *ledger)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iterator;
    void *object;
    g_hash_table_iter_init(&iterator, ledger->held);
    while (g_hash_table_iter_next(&iterator, NULL, &object))
        g_ptr_array_add(list, object);
    g_ptr_array_sort(list, compare_objects);
    return list;
}
