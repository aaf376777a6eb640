#include "analysis/export/names.h"

#include "analysis/export/syntax.h"
#include "analysis/text/identity.h"

void cltape_names_init(struct cltape_names *names)
{
    names->stems = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    names->uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void cltape_names_release(struct cltape_names *names)
{
    g_hash_table_unref(names->stems);
    g_hash_table_unref(names->uses);
}

const char *cltape_names_stem(const struct cltape_names *names, cltape_id object)
{
    const char *stem = g_hash_table_lookup(names->stems, cltape_pointer(object));
    return stem ? stem : "";
}

void cltape_names_suggest(struct cltape_names *names, cltape_id object, const char *text)
{
    if (object && text && !*cltape_names_stem(names, object))
        g_hash_table_insert(names->stems, cltape_pointer(object), cltape_c_stem(text));
}

const char *cltape_names_make(struct cltape_names *names, const char *stem, const char *kind)
{
    bool says_it = g_str_equal(stem, kind) || !*stem;
    char *plain = says_it ? g_strdup(kind) : g_strconcat(stem, "_", kind, NULL);
    unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(names->uses, plain)) + 1;
    g_autofree char *name = use == 1 ? g_strdup(plain) : g_strdup_printf("%s_%u", plain, use);
    g_hash_table_replace(names->uses, plain, GUINT_TO_POINTER(use));
    return g_intern_string(name);
}

struct cltape_declaration cltape_declaration_of(const struct cltape_state *state,
                                                const struct cltape_call *call)
{
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    g_autoptr(GString) text = g_string_new(NULL);
    if (kernel)
        cltape_put_kernel_parameter(text, state, kernel, CLTAPE_ARG_NUMBER(call, arg_index));
    struct cltape_declaration declaration = {.name = ""};
    g_auto(GStrv) words = g_strsplit_set(text->str, " \t\n*[]", 0);
    for (char **word = words; *word; word++) {
        bool is_type = !declaration.is_scalar && cltape_scalar_type_find(*word, &declaration.type);
        declaration.is_scalar |= is_type;
        if (**word && word != words && !is_type)
            declaration.name = g_intern_string(*word);
    }
    declaration.is_scalar &= !strpbrk(text->str, "*[");
    if (declaration.is_scalar && g_strv_contains((const char *const *)words, "unsigned"))
        declaration.type.class = CLTAPE_SCALAR_UNSIGNED;
    return declaration;
}

static void learn_from_call(struct cltape_names *names, const struct cltape_state *state,
                            const struct cltape_call *call)
{
    const struct cltape_value *value = CLTAPE_ARG(call, arg_value);
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    cltape_id object = cltape_memory_behind(&state->objects, call, value);
    object = object ? object : cltape_kernel_arg_object(value);
    if (object && !*cltape_names_stem(names, object))
        cltape_names_suggest(names, object, cltape_declaration_of(state, call).name);
    if (kernel)
        cltape_names_suggest(names, kernel->owner, cltape_state_kernel_name(state, kernel->id));
}

void cltape_names_learn(struct cltape_names *names, const struct cltape_state *state,
                        const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_KERNEL)
        cltape_names_suggest(names, CLTAPE_FIELD(record, KERNEL_ID)->number,
                             cltape_value_text(CLTAPE_FIELD(record, KERNEL_NAME)));
    if (record->type == CLTAPE_RECORD_LEAVE)
        learn_from_call(names, state, record->call);
}
