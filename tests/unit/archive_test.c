#include "common/archive.h"

#include "format/api/api.h"

#include <criterion/criterion.h>

struct node {
    int number, descriptor;
    const char *text, *name;
    char **texts;
    GString *string;
    GBytes *bytes;
    struct cltape_value value;
    const struct cltape_function *function;
    GArray *numbers;
    GPtrArray *neighbours;
    GHashTable *by_number;
};

static void archive_node(struct cltape_archive *archive, void *member)
{
    struct node *node = cltape_archive_object(archive, member, sizeof *node);
    if (!node)
        return;
    cltape_archive_descriptor(archive, &node->descriptor);
    cltape_archive_text(archive, &node->text);
    cltape_archive_name(archive, &node->name);
    cltape_archive_strv(archive, &node->texts);
    cltape_archive_gstring(archive, &node->string);
    cltape_archive_gbytes(archive, &node->bytes);
    cltape_archive_value(archive, &node->value);
    cltape_archive_static(archive, &node->function);
    cltape_archive_array(archive, &node->numbers, NULL);
    cltape_archive_pointers(archive, &node->neighbours, archive_node);
    cltape_archive_table(archive, &node->by_number, archive_node);
}

/* Copies are never freed, so they are kept where a leak checker finds them. */
static struct node *copy;

static void make_copy(const struct node *original, guint descriptors)
{
    struct cltape_archive archive = cltape_archive_write(archive_node, original);
    cr_assert_eq(archive.descriptors->len, descriptors);
    copy = cltape_archive_read(archive_node, archive.output->data, archive.output->len);
    cltape_archive_release(&archive);
}

Test(archive, every_kind_of_member_is_copied)
{
    g_autoptr(GString) string = g_string_new_len("a\0b", 3);
    g_autoptr(GBytes) bytes = g_bytes_new("xyz", 3);
    g_autoptr(GArray) numbers = g_array_append_vals(g_array_new(false, false, 2), "abcd", 2);
    struct node original = {7,
                            9,
                            "text",
                            g_intern_string("name"),
                            (char *[]){"one", "", NULL},
                            string,
                            bytes,
                            cltape_text("value"),
                            &cltape_functions[3],
                            numbers,
                            NULL,
                            NULL};
    make_copy(&original, 1);
    cr_assert(copy->number == 7 && copy->descriptor == 9);
    cr_assert(copy->text != original.text && g_str_equal(copy->text, "text"));
    cr_assert_eq(copy->name, original.name);
    cr_assert(copy->texts != original.texts &&
              g_strv_equal((const char **)copy->texts, (const char **)original.texts));
    cr_assert(copy->string != string && g_string_equal(copy->string, string));
    cr_assert(copy->bytes != bytes && g_bytes_equal(copy->bytes, bytes));
    cr_assert(copy->value.text != original.value.text && g_str_equal(copy->value.text, "value"));
    cr_assert_eq(copy->function, original.function);
    cr_assert(copy->numbers != numbers && copy->numbers->len == 2);
    cr_assert_arr_eq(copy->numbers->data, "abcd", 4);
    cr_assert(!copy->neighbours && !copy->by_number);
}

Test(archive, what_is_shared_stays_shared_even_in_a_ring)
{
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    struct node first = {.number = 1, .text = "same", .neighbours = neighbours};
    struct node second = {.number = 2, .text = first.text, .by_number = by_number};
    g_ptr_array_add(neighbours, &second);
    g_ptr_array_add(neighbours, &second);
    g_hash_table_insert(by_number, GINT_TO_POINTER(1), &first);
    make_copy(&first, 0);
    const struct node *neighbour = copy->neighbours->pdata[0];
    cr_assert(neighbour != &second && neighbour->number == 2);
    cr_assert_eq(copy->neighbours->pdata[1], neighbour);
    cr_assert_eq(neighbour->text, copy->text);
    cr_assert_eq(g_hash_table_lookup(neighbour->by_number, GINT_TO_POINTER(1)), copy);
    cr_assert_eq(neighbours->pdata[0], &second, "writing changes nothing");
}
