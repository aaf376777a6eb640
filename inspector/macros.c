#include "inspector/macros.h"

#include "inspector/ir/kernels.h"

enum {
    MOST_COMPILES = 32
};

struct flip {
    const struct cltape_value *macro, *value;
};

struct prober {
    const struct cltape_linked_program *program;
    const char *prelude;
    GHashTable *hashes;
    GPtrArray *kernels;
    unsigned compiles;
};

static void append_definition(GString *text, struct flip flip)
{
    const char *name = cltape_value_text(CLTAPE_PART(flip.macro, MACRO_NAME));
    if (flip.value->type != CLTAPE_VALUE_OPAQUE)
        g_string_append_printf(text, "#undef %s\n", name);
    if (flip.value->type == CLTAPE_VALUE_BYTES)
        g_string_append_printf(text, "#define %s %s\n", name, flip.value->text);
}

char *cltape_macros_prelude(const struct cltape_value *macros)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < cltape_value_length(macros); i++) {
        const struct cltape_value *macro = &macros->items[i];
        append_definition(text, (struct flip){macro, CLTAPE_PART(macro, MACRO_VALUE)});
    }
    return g_string_free(text, false);
}

/* Returns the kernels' hashes with these flips, or NULL if the program does not compile. */
static GHashTable *hash_with(struct prober *prober, const struct flip *flips, size_t count)
{
    g_autoptr(GString) prelude = g_string_new(prober->prelude);
    for (size_t i = 0; i < count; i++)
        append_definition(prelude, flips[i]);
    struct cltape_error ignored;
    g_autoptr(LLVMOpaqueModule) module =
        cltape_linked_program_compile(prober->program, prelude->str, &ignored);
    prober->compiles++;
    return module ? cltape_ir_hash_kernels(module) : NULL;
}

static void list_name(struct cltape_kernel_facts *kernel, const struct cltape_value *name)
{
    guint count = kernel->macros ? g_strv_length(kernel->macros) : 0;
    if (name->type != CLTAPE_VALUE_BYTES ||
        (count && g_strv_contains((const char *const *)kernel->macros, name->text)))
        return;
    kernel->macros = g_renew(char *, kernel->macros, count + 2);
    kernel->macros[count] = g_strdup(name->text);
    kernel->macros[count + 1] = NULL;
}

static void list_flips(struct cltape_kernel_facts *kernel, const struct flip *flips, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        list_name(kernel, CLTAPE_PART(flips[i].macro, MACRO_NAME));
        list_name(kernel, CLTAPE_PART(flips[i].macro, MACRO_CAUSE));
    }
}

/* Lists the flips for the kernels among `suspects` that they change, and adds those kernels to
 * `changed`. Once there are no compiles left, every suspect counts as changed. */
static void probe(struct prober *prober, const struct flip *flips, size_t count,
                  const GPtrArray *suspects, GHashTable *changed)
{
    if (!count || !suspects->len)
        return;
    bool is_tried = prober->compiles < MOST_COMPILES;
    g_autoptr(GHashTable) hashes = is_tried ? hash_with(prober, flips, count) : NULL;
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; i < suspects->len; i++) {
        const char *name = ((const struct cltape_kernel_facts *)suspects->pdata[i])->name;
        if (!hashes || g_strcmp0(g_hash_table_lookup(hashes, name),
                                 g_hash_table_lookup(prober->hashes, name)) != 0)
            g_ptr_array_add(left, suspects->pdata[i]);
    }
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    if (is_tried && count > 1) {
        probe(prober, flips, count / 2, left, explained);
        probe(prober, flips + count / 2, count - count / 2, left, explained);
    }
    for (guint i = 0; i < left->len; i++) {
        bool is_explained = g_hash_table_contains(explained, left->pdata[i]);
        if (!is_explained && is_tried && !hashes)
            continue;
        /* It may take flips from both halves, as in `defined(A) && defined(B)`. */
        if (!is_explained)
            list_flips(left->pdata[i], flips, count);
        g_hash_table_add(changed, left->pdata[i]);
    }
}

static void probe_group(struct prober *prober, const struct flip *flips, size_t count)
{
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    probe(prober, flips, count, prober->kernels, changed);
}

void cltape_macros_probe(const struct cltape_linked_program *program,
                         const struct cltape_value *macros, GHashTable *hashes,
                         struct cltape_program_facts *facts)
{
    g_autofree char *prelude = cltape_macros_prelude(macros);
    struct prober prober = {program, prelude, hashes, facts->kernels, 0};
    g_autoptr(GArray) additions = g_array_new(false, false, sizeof(struct flip));
    g_autoptr(GArray) removals = g_array_new(false, false, sizeof(struct flip));
    for (size_t i = 0; i < cltape_value_length(macros); i++) {
        const struct cltape_value *macro = &macros->items[i],
                                  *others = CLTAPE_PART(macro, MACRO_OTHERS);
        for (size_t j = 0; j < cltape_value_length(others); j++) {
            struct flip flip = {macro, &others->items[j]};
            if (!flip.value->type)
                g_array_append_val(removals, flip);
            else if (!CLTAPE_PART(macro, MACRO_VALUE)->type)
                g_array_append_val(additions, flip);
            else
                probe_group(&prober, &flip, 1);
        }
    }
    probe_group(&prober, (void *)removals->data, removals->len);
    probe_group(&prober, (void *)additions->data, additions->len);
}
