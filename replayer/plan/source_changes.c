#include "replayer/plan/source_changes.h"

struct cltape_source_changes *cltape_source_changes_create(void)
{
    struct cltape_source_changes *changes = g_new0(struct cltape_source_changes, 1);
    changes->programs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GPtrArray **lists[] = {&changes->files, &changes->added,   &changes->replaced,
                           &changes->same,  &changes->missing, &changes->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = g_ptr_array_new_with_free_func(g_free);
    return changes;
}

void cltape_source_changes_destroy(struct cltape_source_changes *changes)
{
    GPtrArray *lists[] = {changes->files, changes->added,   changes->replaced,
                          changes->same,  changes->missing, changes->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_hash_table_unref(changes->programs);
    g_free(changes->obstacle);
    g_free(changes);
}

void cltape_source_changes_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_source_changes *changes = cltape_archive_object(archive, member, sizeof *changes);
    if (!changes)
        return;
    cltape_archive_table(archive, &changes->programs, cltape_archive_text);
    cltape_archive_pointers(archive, &changes->files, cltape_archive_text);
    cltape_archive_pointers(archive, &changes->added, cltape_archive_text);
    if (cltape_archive_is_reading(archive))
        *changes = (struct cltape_source_changes){changes->programs, changes->files,
                                                  .added = changes->added};
}

const char *cltape_source_changes_file(const struct cltape_source_changes *changes,
                                       const char *path)
{
    for (guint i = 0; changes && i < changes->files->len; i += 2)
        if (g_str_equal(changes->files->pdata[i], path))
            return changes->files->pdata[i + 1];
    return NULL;
}

static void add_lines(GPtrArray *lines, const char *heading, const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        g_ptr_array_add(lines, g_strconcat("--sources: ", heading, texts->pdata[i], NULL));
}

GPtrArray *cltape_source_changes_describe(const struct cltape_source_changes *changes)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    if (!changes)
        return lines;
    g_ptr_array_add(lines, g_strdup_printf("--sources: %u replaced, %u the same, %u not found",
                                           changes->replaced->len, changes->same->len,
                                           changes->missing->len));
    add_lines(lines, "replaced: ", changes->replaced);
    add_lines(lines, "", changes->notes);
    add_lines(lines, "not found, and so as recorded: ", changes->missing);
    return lines;
}
