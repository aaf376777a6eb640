#include "model/state/memory_table.h"

#include "common/id_table.h"

struct cltape_memory_table {
    GString *packed;      /* each description's numbers after its id, as varints */
    GHashTable *starts;   /* an id table of offsets into `packed`, plus 1 */
    GHashTable *storages; /* an id table of ids, for objects that share another's bytes */
};

struct cltape_memory_table *cltape_memory_table_create(void)
{
    struct cltape_memory_table table = {g_string_new(NULL), cltape_id_table_new(),
                                        cltape_id_table_new()};
    return g_memdup2(&table, sizeof table);
}

void cltape_memory_table_destroy(struct cltape_memory_table *table)
{
    if (!table)
        return;
    g_string_free(table->packed, true);
    g_hash_table_unref(table->starts);
    g_hash_table_unref(table->storages);
    g_free(table);
}

void cltape_memory_table_add(struct cltape_memory_table *table, const struct cltape_memory *memory,
                             cltape_id allocation)
{
    uint64_t numbers[CLTAPE_MEMORY_FIELD_COUNT];
    uint8_t bytes[CLTAPE_MEMORY_FIELD_COUNT * CLTAPE_VARINT_MAX], *end = bytes;
    memcpy(numbers, memory, sizeof numbers);
    for (size_t i = 1; i < G_N_ELEMENTS(numbers); i++)
        end = cltape_varint_put(end, numbers[i]);
    cltape_id_table_set(table->starts, memory->id, table->packed->len + 1);
    g_string_append_len(table->packed, (const char *)bytes, end - bytes);
    cltape_id shared = memory->parent ? memory->parent : allocation;
    if (shared)
        cltape_id_table_set(table->storages, memory->id,
                            cltape_memory_table_storage(table, shared));
}

struct cltape_memory cltape_memory_table_get(const struct cltape_memory_table *table, cltape_id id)
{
    struct cltape_memory memory = {0};
    uint64_t start = cltape_id_table_get(table->starts, id), numbers[CLTAPE_MEMORY_FIELD_COUNT];
    if (!start)
        return memory;
    const uint8_t *packed = (const uint8_t *)table->packed->str;
    struct cltape_cursor cursor = {packed + start - 1, packed + table->packed->len};
    numbers[0] = id;
    for (size_t i = 1; i < G_N_ELEMENTS(numbers); i++)
        cltape_varint_get(&cursor, &numbers[i]);
    memcpy(&memory, numbers, sizeof memory);
    return memory;
}

cltape_id cltape_memory_table_storage(const struct cltape_memory_table *table, cltape_id id)
{
    cltape_id storage = cltape_id_table_get(table->storages, id);
    return storage ? storage : id;
}
