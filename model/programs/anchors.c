#include "model/programs/anchors.h"

#include <string.h>

static int compare_falling(const void *first, const void *second)
{
    uint64_t left = *(const uint64_t *)first, right = *(const uint64_t *)second;
    return (left < right) - (left > right);
}

void cltape_anchors_insert(GString *text, const GArray *anchors, const char *folder)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)anchors);
    g_array_sort(sorted, compare_falling);
    uint64_t previous = text->len;
    for (guint i = 0; i < sorted->len; i++) {
        uint64_t anchor = g_array_index(sorted, uint64_t, i);
        uint64_t backslash = anchor - CLTAPE_ANCHOR_BACKSLASH;
        if (backslash < text->len && text->str[backslash] == '\\')
            text->str[backslash] = '/';
        if (anchor < previous && text->str[anchor + 1] == ':' && g_ascii_isalpha(text->str[anchor]))
            g_string_insert_c(text, (gssize)anchor, '/');
        if (anchor < previous && text->str[anchor] == '/')
            g_string_insert(text, (gssize)anchor, folder);
        previous = MIN(previous, anchor);
    }
}

struct cltape_value cltape_anchors_unmark(GString *text, struct cltape_arena *arena)
{
    const size_t size = strlen(CLTAPE_ANCHOR_MARK);
    g_autoptr(GArray) anchors = g_array_new(false, false, sizeof(struct cltape_value));
    /* A source may have NULs in it. */
    for (size_t at = 0; at < text->len;) {
        const char *mark = strstr(text->str + at, CLTAPE_ANCHOR_MARK);
        at = mark ? (size_t)(mark - text->str) : at + strlen(text->str + at) + 1;
        if (!mark)
            continue;
        struct cltape_value anchor = cltape_number(at);
        g_array_append_val(anchors, anchor);
        g_string_erase(text, (gssize)at, (gssize)size);
    }
    struct cltape_value list = cltape_list_of((void *)anchors->data, anchors->len);
    return cltape_value_copy(arena, &list);
}

GArray *cltape_anchors_of(const struct cltape_value *list)
{
    GArray *anchors = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < cltape_value_length(list); i++)
        g_array_append_val(anchors, list->items[i].number);
    return anchors;
}

static char *canonical_path(const struct cltape_value *file)
{
    g_autofree char *relative =
        g_strconcat("./", cltape_value_text(cltape_value_item(file, CLTAPE_FILE_PATH)), NULL);
    return g_canonicalize_filename(relative, "/");
}

/* A copy would be another file to #pragma once, so a second path to such a file leads to the first.
 * Returns that first path, or NULL. */
static char *redirection_of(const struct cltape_value *files, size_t index)
{
    const struct cltape_value *file = &files->items[index],
                              *same_as = cltape_value_item(file, CLTAPE_FILE_SAME_AS);
    if (same_as->type != CLTAPE_VALUE_NUMBER || same_as->number - 1 >= index ||
        !g_regex_match_simple("pragma[ \t(\"]+once",
                              cltape_value_text(cltape_value_item(file, CLTAPE_FILE_TEXT)),
                              G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return NULL;
    g_autofree char *own = canonical_path(file),
                    *first = canonical_path(&files->items[same_as->number - 1]);
    return strcmp(own, first) != 0 ? g_steal_pointer(&first) : NULL;
}

bool cltape_included_file_is_redirected(const struct cltape_value *files, size_t index)
{
    g_autofree char *first = redirection_of(files, index);
    return first;
}

GString *cltape_included_text(const struct cltape_value *files, size_t index, const char *folder)
{
    const struct cltape_value *file = &files->items[index];
    const struct cltape_value *contents = cltape_value_item(file, CLTAPE_FILE_TEXT);
    GString *text = g_string_new_len(contents->text, (gssize)contents->count);
    g_autofree char *first = redirection_of(files, index);
    g_autoptr(GArray) anchors = cltape_anchors_of(cltape_value_item(file, CLTAPE_FILE_ANCHORS));
    if (first)
        g_string_printf(text, "#include \"%s%s\"\n", folder, first);
    else
        cltape_anchors_insert(text, anchors, folder);
    return text;
}
