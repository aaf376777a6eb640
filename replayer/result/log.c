#include "replayer/result/log.h"

#include "replayer/engine/core/engine.h"
#include "replayer/run/run.h"

#include <errno.h>

struct cltape_deposits {
    FILE *file;
    GHashTable *tables[CLTAPE_DEPOSIT_KIND_COUNT];
};

struct header {
    uint64_t kind, key, size;
};

struct cltape_deposits *cltape_deposits_create(struct cltape_error *error)
{
    FILE *file = cltape_attempt_log(error);
    if (!file)
        return NULL;
    struct cltape_deposits *deposits = g_new(struct cltape_deposits, 1);
    deposits->file = file;
    for (size_t i = 0; i < CLTAPE_DEPOSIT_KIND_COUNT; i++)
        deposits->tables[i] =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    return deposits;
}

void cltape_deposits_destroy(struct cltape_deposits *deposits)
{
    for (size_t i = 0; i < CLTAPE_DEPOSIT_KIND_COUNT; i++)
        g_hash_table_unref(deposits->tables[i]);
    fclose(deposits->file);
    g_free(deposits);
}

void cltape_deposit(struct cltape_engine *engine, enum cltape_deposit_kind kind, uint64_t key,
                    const void *bytes, size_t size)
{
    FILE *file = engine->observer->deposits->file;
    struct header header = {kind, key, size};
    if (fwrite(&header, sizeof header, 1, file) != 1 ||
        (size && fwrite(bytes, size, 1, file) != 1) || fflush(file) != 0)
        cltape_error_set(engine->trouble, "cannot write a temporary file: %s; set TMPDIR",
                         g_strerror(errno));
}

bool cltape_deposits_collect(struct cltape_deposits *deposits, struct cltape_error *error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) mapping =
        g_mapped_file_new_from_fd(fileno(deposits->file), false, &cause);
    if (!mapping)
        return CLTAPE_FAIL(error, "cannot read a temporary file: %s", cause->message);
    g_autoptr(GBytes) all = g_mapped_file_get_bytes(mapping);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(all, &size);
    struct header header;
    for (size_t at = 0; size - at >= sizeof header; at += header.size) {
        memcpy(&header, bytes + at, sizeof header);
        at += sizeof header;
        if (header.kind >= CLTAPE_DEPOSIT_KIND_COUNT || header.size > size - at)
            break;
        GHashTable *table = deposits->tables[header.kind];
        if (!g_hash_table_contains(table, cltape_pointer(header.key)))
            g_hash_table_insert(table, cltape_pointer(header.key),
                                g_bytes_new_from_bytes(all, at, header.size));
    }
    return true;
}

GHashTable *cltape_deposits_of(const struct cltape_deposits *deposits,
                               enum cltape_deposit_kind kind)
{
    return deposits->tables[kind];
}

bool cltape_deposits_take(const struct cltape_deposits *deposits, enum cltape_deposit_kind kind,
                          uint64_t key, void *to, size_t size)
{
    GBytes *bytes = g_hash_table_lookup(deposits->tables[kind], cltape_pointer(key));
    if (!bytes || g_bytes_get_size(bytes) != size)
        return false;
    memcpy(to, g_bytes_get_data(bytes, NULL), size);
    return true;
}
