#include "common/archive.h"

#include <string.h>

struct cltape_archive cltape_archive_write(cltape_archiver archiver, const void *pointer)
{
    struct cltape_archive archive = {.output = g_byte_array_new(),
                                     .copies = g_hash_table_new(NULL, NULL),
                                     .descriptors = g_array_new(false, false, sizeof(int))};
    cltape_archive_bytes(&archive, &pointer, sizeof pointer);
    archiver(&archive, &pointer);
    return archive;
}

void cltape_archive_release(struct cltape_archive *archive)
{
    g_byte_array_unref(archive->output);
    g_hash_table_unref(archive->copies);
    g_array_unref(archive->descriptors);
}

void *cltape_archive_read(cltape_archiver archiver, const void *bytes, size_t size)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    struct cltape_archive archive = {.input = {bytes, (const uint8_t *)bytes + size},
                                     .copies = copies};
    void *pointer = NULL;
    cltape_archive_bytes(&archive, &pointer, sizeof pointer);
    archiver(&archive, &pointer);
    g_assert(archive.input.at == archive.input.end);
    return pointer;
}

void cltape_archive_bytes(struct cltape_archive *archive, void *bytes, size_t size)
{
    if (!size)
        return;
    if (archive->output) {
        g_assert(size <= G_MAXUINT - archive->output->len);
        g_byte_array_append(archive->output, bytes, (guint)size);
        return;
    }
    g_assert(size <= (size_t)(archive->input.end - archive->input.at));
    memcpy(bytes, archive->input.at, size);
    archive->input.at += size;
}

static void *pointer_in(const void *member)
{
    void *pointer;
    memcpy(&pointer, member, sizeof pointer);
    return pointer;
}

/* Whether the member points to something that is met for the first time. If it was met before, a
 * reader's member gets the copy. */
static bool is_new(const struct cltape_archive *archive, void *member)
{
    void *original = pointer_in(member), *copy = g_hash_table_lookup(archive->copies, original);
    if (copy && !archive->output)
        memcpy(member, &copy, sizeof copy);
    return original && !copy;
}

/* For a writer, the copy is the original. */
static void *remember(const struct cltape_archive *archive, void *member, void *copy)
{
    g_hash_table_insert(archive->copies, pointer_in(member), copy);
    if (!archive->output)
        memcpy(member, &copy, sizeof copy);
    return copy;
}

/* Gives the writer's number in both directions. A reader must not evaluate the expression, which
 * may follow one of the writer's pointers. */
#define WRITERS(archive, expression) \
    archive_number(archive, (archive)->output ? (uint64_t)(expression) : 0)

static uint64_t archive_number(struct cltape_archive *archive, uint64_t number)
{
    cltape_archive_bytes(archive, &number, sizeof number);
    return number;
}

void *cltape_archive_object(struct cltape_archive *archive, void *member, size_t size)
{
    if (!is_new(archive, member))
        return NULL;
    void *object = archive->output ? pointer_in(member) : g_malloc(MAX(size, 1));
    cltape_archive_bytes(archive, object, size);
    return remember(archive, member, object);
}

void cltape_archive_text(struct cltape_archive *archive, void *member)
{
    if (is_new(archive, member))
        cltape_archive_object(archive, member, WRITERS(archive, strlen(pointer_in(member)) + 1));
}

void cltape_archive_name(struct cltape_archive *archive, void *member)
{
    const char *name = pointer_in(member);
    if (name && archive->output) {
        cltape_archive_bytes(archive, (char *)name, strlen(name) + 1);
    } else if (name) {
        *(const char **)member = name = g_intern_string((const char *)archive->input.at);
        archive->input.at += strlen(name) + 1;
    }
}

void cltape_archive_strv(struct cltape_archive *archive, void *member)
{
    if (!is_new(archive, member))
        return;
    size_t count = WRITERS(archive, g_strv_length(pointer_in(member)));
    char **texts = cltape_archive_object(archive, member, (count + 1) * sizeof *texts);
    for (size_t i = 0; i < count; i++)
        cltape_archive_text(archive, &texts[i]);
}

void cltape_archive_gstring(struct cltape_archive *archive, void *member)
{
    if (!is_new(archive, member))
        return;
    GString *string = pointer_in(member);
    size_t size = WRITERS(archive, string->len);
    if (!archive->output)
        string = g_string_set_size(g_string_new(NULL), size);
    cltape_archive_bytes(archive, string->str, size);
    remember(archive, member, string);
}

void cltape_archive_gbytes(struct cltape_archive *archive, void *member)
{
    if (!is_new(archive, member))
        return;
    GBytes *bytes = pointer_in(member);
    size_t size = WRITERS(archive, g_bytes_get_size(bytes));
    if (!archive->output)
        bytes = g_bytes_new_take(g_malloc(size), size);
    cltape_archive_bytes(archive, (void *)g_bytes_get_data(bytes, NULL), size);
    remember(archive, member, bytes);
}

void cltape_archive_value(struct cltape_archive *archive, void *member)
{
    struct cltape_buffer bytes = {0};
    if (archive->output)
        cltape_value_encode(&(struct cltape_encoder){.output = &bytes}, member);
    if (archive->output ? bytes.failed
                        : !cltape_value_decode(&archive->input, &archive->arena, member))
        g_error("a value does not fit in memory");
    cltape_archive_bytes(archive, bytes.data, bytes.size);
    cltape_buffer_release(&bytes);
}

/* The executable may lie elsewhere in the reader, but the distances within it are the same. */
void cltape_archive_static(struct cltape_archive *archive, void *member)
{
    static const char origin;
    uintptr_t address = (uintptr_t)pointer_in(member);
    uintptr_t shift = (uintptr_t)&origin - WRITERS(archive, (uintptr_t)&origin);
    if (address && !archive->output)
        memcpy(member, &(uintptr_t){address + shift}, sizeof address);
}

void cltape_archive_descriptor(struct cltape_archive *archive, void *member)
{
    if (archive->output && *(int *)member > 2)
        g_array_append_vals(archive->descriptors, member, 1);
}

static void archive_elements(struct cltape_archive *archive, void *elements, size_t count,
                             size_t size, cltape_archiver each)
{
    cltape_archive_bytes(archive, elements, count * size);
    for (size_t i = 0; each && i < count; i++)
        each(archive, (uint8_t *)elements + i * size);
}

void cltape_archive_array(struct cltape_archive *archive, void *member, cltape_archiver each)
{
    if (!is_new(archive, member))
        return;
    GArray *array = pointer_in(member);
    guint size = (guint)WRITERS(archive, g_array_get_element_size(array));
    guint count = (guint)WRITERS(archive, array->len);
    if (!archive->output)
        array = g_array_set_size(g_array_new(false, false, size), count);
    remember(archive, member, array);
    archive_elements(archive, array->data, count, size, each);
}

void cltape_archive_pointers(struct cltape_archive *archive, void *member, cltape_archiver each)
{
    if (!is_new(archive, member))
        return;
    GPtrArray *array = pointer_in(member);
    guint count = (guint)WRITERS(archive, array->len);
    if (!archive->output)
        g_ptr_array_set_size(array = g_ptr_array_new(), (int)count);
    remember(archive, member, array);
    archive_elements(archive, array->pdata, count, sizeof *array->pdata, each);
}

void cltape_archive_table(struct cltape_archive *archive, void *member, cltape_archiver each)
{
    if (!is_new(archive, member))
        return;
    GHashTable *table = archive->output ? pointer_in(member) : g_hash_table_new(NULL, NULL);
    remember(archive, member, table);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, table);
    for (uint64_t left = WRITERS(archive, g_hash_table_size(table)); left; left--) {
        void *entry[2] = {0};
        if (archive->output)
            g_hash_table_iter_next(&entries, &entry[0], &entry[1]);
        cltape_archive_bytes(archive, entry, sizeof entry);
        if (each)
            each(archive, &entry[1]);
        if (!archive->output)
            g_hash_table_insert(table, entry[0], entry[1]);
    }
}
