#include "analysis/export/listing.h"

#include "analysis/export/syntax.h"
#include "analysis/text/identity.h"
#include "format/call/sketch.h"

#include <errno.h>

static const struct {
    const char *type, *kind;
} objects[CLTAPE_OBJECT_TYPE_COUNT] = {
    [CLTAPE_NO_OBJECT] = {"void *", "object"},
    [CLTAPE_PLATFORM] = {"cl_platform_id ", "platform"},
    [CLTAPE_DEVICE] = {"cl_device_id ", "device"},
    [CLTAPE_CONTEXT] = {"cl_context ", "context"},
    [CLTAPE_QUEUE] = {"cl_command_queue ", "queue"},
    [CLTAPE_MEM] = {"cl_mem ", "buffer"},
    [CLTAPE_SAMPLER] = {"cl_sampler ", "sampler"},
    [CLTAPE_PROGRAM] = {"cl_program ", "program"},
    [CLTAPE_KERNEL] = {"cl_kernel ", "kernel"},
    [CLTAPE_EVENT] = {"cl_event ", "event"},
    [CLTAPE_COMMAND_BUFFER] = {"struct _cl_command_buffer_khr *", "commands"},
    [CLTAPE_MUTABLE_COMMAND] = {"struct _cl_mutable_command_khr *", "command"},
    [CLTAPE_SEMAPHORE] = {"struct _cl_semaphore_khr *", "semaphore"},
    [CLTAPE_ALLOCATION] = {"unsigned char *", "svm"},
};

static void free_string(void *string)
{
    g_string_free(string, true);
}

void cltape_listing_init(struct cltape_listing *listing)
{
    listing->stems = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    listing->name_uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    listing->constants = g_string_new(NULL);
    listing->variables = g_string_new(NULL);
    listing->paragraphs = g_ptr_array_new_with_free_func(free_string);
    listing->objects = g_hash_table_new(NULL, NULL);
    listing->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    listing->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    listing->texts = g_ptr_array_new_with_free_func(g_free);
    listing->unset_user_events = g_hash_table_new(NULL, NULL);
    listing->created_mems = g_hash_table_new(NULL, NULL);
    listing->late_errors = g_hash_table_new(NULL, NULL);
    listing->binaries = g_hash_table_new(NULL, NULL);
    listing->laid_out =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    cltape_listing_paragraph(listing);
}

void cltape_listing_release(struct cltape_listing *listing)
{
    GHashTable *tables[] = {listing->objects,           listing->known,        listing->files,
                            listing->unset_user_events, listing->created_mems, listing->stems,
                            listing->name_uses,         listing->late_errors,  listing->binaries,
                            listing->laid_out};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_ptr_array_unref(listing->paragraphs);
    g_ptr_array_unref(listing->texts);
    free_string(listing->constants);
    free_string(listing->variables);
}

const char *cltape_hold(struct cltape_listing *listing, char *text)
{
    g_ptr_array_add(listing->texts, text);
    return text;
}

const char *cltape_format(struct cltape_listing *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = cltape_hold(listing, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return text;
}

GString *cltape_listing_paragraph(struct cltape_listing *listing)
{
    g_ptr_array_add(listing->paragraphs, listing->out = g_string_new(NULL));
    return listing->out;
}

void cltape_emit(struct cltape_listing *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *statement = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cltape_c_put_statement(listing->out, statement);
}

void cltape_emit_comment(struct cltape_listing *listing, const char *text)
{
    cltape_emit(listing, "/* %s */", cltape_hold(listing, cltape_c_comment(text)));
}

bool cltape_listing_is_new(struct cltape_listing *listing, const char *name)
{
    return g_hash_table_add(listing->known, g_strdup(name));
}

/* Returns how often a name has been asked for, with this time. */
static unsigned count_use(struct cltape_listing *listing, const char *name)
{
    unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(listing->name_uses, name)) + 1;
    g_hash_table_replace(listing->name_uses, g_strdup(name), GUINT_TO_POINTER(use));
    return use;
}

const char *cltape_listing_declare(struct cltape_listing *listing, const char *type,
                                   const char *stem, const char *kind)
{
    bool says_it = g_str_equal(stem, kind) || !*stem;
    g_autofree char *plain = says_it ? g_strdup(kind) : g_strconcat(stem, "_", kind, NULL);
    unsigned use = count_use(listing, plain);
    g_autofree char *name = use == 1 ? g_strdup(plain) : g_strdup_printf("%s_%u", plain, use);
    g_string_append_printf(listing->variables, "static %s%s;\n", type, name);
    return g_intern_string(name);
}

const char *cltape_c_type_of(enum cltape_object_type type)
{
    return objects[type < CLTAPE_OBJECT_TYPE_COUNT ? type : CLTAPE_NO_OBJECT].type;
}

const char *cltape_listing_variable(struct cltape_listing *listing, cltape_id object)
{
    enum cltape_object_type type = cltape_id_type(object) < CLTAPE_OBJECT_TYPE_COUNT
                                       ? cltape_id_type(object)
                                       : CLTAPE_NO_OBJECT;
    if (type == CLTAPE_PLATFORM || type == CLTAPE_DEVICE)
        return objects[type].kind;
    const char *name = g_hash_table_lookup(listing->objects, cltape_pointer(object));
    if (name)
        return name;
    struct cltape_memory memory = cltape_memory_description(&listing->walk->state.objects, object);
    const char *kind = cltape_memory_is_image(&memory) ? "image" : objects[type].kind;
    name = cltape_listing_declare(listing, objects[type].type, cltape_listing_stem(listing, object),
                                  kind);
    g_hash_table_insert(listing->objects, cltape_pointer(object), (void *)name);
    return name;
}

void cltape_listing_write(struct cltape_listing *listing, const char *path, const void *bytes,
                          size_t size)
{
    if (!listing->folder)
        return;
    g_autofree char *whole = g_build_filename(listing->folder, path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_autoptr(GError) cause = NULL;
    if (listing->has_failed ||
        (g_mkdir_with_parents(parent, 0777) == 0 &&
         (!bytes || g_file_set_contents_full(whole, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                             0666, &cause))))
        return;
    listing->has_failed = true;
    cltape_error_set(listing->error, "cannot write %s: %s; name another folder with --c", whole,
                     cause ? cause->message : g_strerror(errno));
}

const char *cltape_listing_file(struct cltape_listing *listing, const char *name,
                                const char *extension, const void *bytes, size_t size)
{
    g_autofree char *checksum = g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, size);
    g_autofree char *key = g_strconcat(checksum, extension, NULL);
    char *path = g_hash_table_lookup(listing->files, key);
    if (!path) {
        g_autofree char *plain = g_strconcat(name, extension, NULL);
        do {
            unsigned use = count_use(listing, plain);
            g_free(path);
            path = use == 1 ? g_strdup(plain) : g_strdup_printf("%s-%u%s", name, use, extension);
        } while (!cltape_listing_is_new(listing, path));
        g_hash_table_insert(listing->files, g_steal_pointer(&key), path);
        cltape_listing_write(listing, path, size ? bytes : "", size);
    }
    return cltape_hold(listing, cltape_c_string(path));
}

void cltape_listing_warn(struct cltape_listing *listing, const char *text)
{
    if (cltape_listing_is_new(listing, text))
        g_ptr_array_add(listing->warnings, g_strdup(text));
}

void cltape_listing_refuse(struct cltape_listing *listing, const char *reason)
{
    if (!listing->has_failed)
        cltape_error_set(listing->error,
                         "%s cannot become a C program: %s; 'cltape extract' or 'cltape minimize' "
                         "may cut out a part that can",
                         listing->prescan->path, reason);
    listing->has_failed = true;
}

const char *cltape_listing_stem(const struct cltape_listing *listing, cltape_id object)
{
    const char *stem = g_hash_table_lookup(listing->stems, cltape_pointer(object));
    return stem ? stem : "";
}

void cltape_listing_suggest(struct cltape_listing *listing, cltape_id object, const char *text)
{
    if (object && text && !*cltape_listing_stem(listing, object))
        g_hash_table_insert(listing->stems, cltape_pointer(object), cltape_c_stem(text));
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

static void learn_from_call(struct cltape_listing *listing, const struct cltape_call *call)
{
    const struct cltape_state *state = &listing->walk->state;
    const struct cltape_value *value = CLTAPE_ARG(call, arg_value);
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    if (call->function->operation == CLTAPE_OP_CREATE_MEM)
        g_hash_table_insert(listing->created_mems, cltape_pointer(call->ticket),
                            cltape_pointer(call->result.number));
    cltape_id object = cltape_memory_behind(&state->objects, call, value);
    object = object ? object : cltape_kernel_arg_object(value);
    if (object && !*cltape_listing_stem(listing, object))
        cltape_listing_suggest(listing, object, cltape_declaration_of(state, call).name);
    if (kernel)
        cltape_listing_suggest(listing, kernel->owner, cltape_state_kernel_name(state, kernel->id));
}

void cltape_listing_learn(struct cltape_listing *listing, const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_KERNEL)
        cltape_listing_suggest(listing, CLTAPE_FIELD(record, KERNEL_ID)->number,
                               cltape_value_text(CLTAPE_FIELD(record, KERNEL_NAME)));
    if (record->type == CLTAPE_RECORD_LEAVE)
        learn_from_call(listing, record->call);
}

void cltape_listing_describe_fault(struct cltape_listing *listing,
                                   const struct cltape_record *record)
{
    cltape_emit_comment(listing, cltape_value_text(CLTAPE_FIELD(record, DEEP_FAULT)));
    size_t size = cltape_content_size(record);
    g_autofree uint8_t *bytes = cltape_record_sketch(record).tile_size ? NULL : g_try_malloc(size);
    if (!bytes)
        return;
    if (!cltape_reader_copy(listing->walk->reader, CLTAPE_FIELD(record, CONTENT_DATA), 0, bytes,
                            size, listing->error)) {
        listing->has_failed = true;
        return;
    }
    cltape_emit_comment(
        listing, cltape_format(listing, "All of that wrong result is in %s.",
                               cltape_listing_file(listing, "data/wrong", ".bin", bytes, size)));
}
