#include "common/id_table.h"

enum {
    PAGE_LENGTH = 64
};

struct page {
    uint64_t key;
    uint64_t numbers[PAGE_LENGTH];
};

static uint64_t page_key(cltape_id id)
{
    return cltape_id_make(cltape_id_type(id), cltape_id_serial(id) / PAGE_LENGTH);
}

GHashTable *cltape_id_table_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void cltape_id_table_set(GHashTable *table, cltape_id id, uint64_t number)
{
    uint64_t key = page_key(id);
    struct page *page = g_hash_table_lookup(table, &key);
    if (!page) {
        page = g_new0(struct page, 1);
        page->key = key;
        g_hash_table_add(table, page);
    }
    page->numbers[cltape_id_serial(id) % PAGE_LENGTH] = number;
}

uint64_t cltape_id_table_get(GHashTable *table, cltape_id id)
{
    uint64_t key = page_key(id);
    const struct page *page = g_hash_table_lookup(table, &key);
    return page ? page->numbers[cltape_id_serial(id) % PAGE_LENGTH] : 0;
}
