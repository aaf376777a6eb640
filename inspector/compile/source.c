#include "inspector/compile/source.h"

#include "inspector/compile/options.h"
#include "model/programs/anchors.h"
#include "model/programs/include_root.h"

#include <llvm/Config/llvm-config.h>

enum dialect {
    AS_RECORDED,

    /* It has every extension, and clang's slow header, which alone declares vendors' functions. */
    WITH_EXTENSIONS,

    /* Some drivers take their newest language if the options name none. */
    WITH_NEWEST_LANGUAGE,
};

struct cltape_source {
    const struct cltape_tools *tools;
    const struct cltape_value *device;
    struct cltape_clang_options options;
    char *root, *directory, *path, *prelude, *bitcode; /* absolute paths */
    enum dialect dialect;
    bool is_dialect_known;
};

static bool write_files(const struct cltape_source *source, const struct cltape_value *files,
                        const char *folder, struct cltape_error *error)
{
    for (size_t i = 0; i < cltape_value_length(files); i++) {
        const char *name = cltape_value_text(CLTAPE_PART(&files->items[i], FILE_PATH));
        g_autofree char *recorded = g_strconcat(*name == '/' ? "" : folder, name, NULL);
        g_autoptr(GString) text = cltape_included_text(files, i, source->root);
        g_autofree char *path = cltape_include_root_add_file(source->root, recorded, text);
        if (!path)
            return cltape_scratch_fail(recorded, error);
    }
    return true;
}

static bool lay_out(struct cltape_source *source, const struct cltape_value *unit,
                    const char *folder, struct cltape_error *error)
{
    const char *directory = cltape_value_text(CLTAPE_PART(unit, UNIT_DIRECTORY));
    if (!(source->root = cltape_include_root_create(folder)) ||
        !(source->directory = cltape_include_root_add_folder(source->root, directory)))
        return cltape_scratch_fail(folder, error);
    source->options = cltape_clang_options_read(unit, source->root);
    g_autoptr(GString) text = g_string_new(cltape_value_text(CLTAPE_PART(unit, UNIT_SOURCE)));
    g_autoptr(GArray) anchors = cltape_anchors_of(CLTAPE_PART(unit, UNIT_SOURCE_ANCHORS));
    cltape_anchors_insert(text, anchors, source->root);
    return write_files(source, CLTAPE_PART(unit, UNIT_FILES), "", error) &&
           write_files(source, CLTAPE_PART(unit, UNIT_HEADERS), CLTAPE_EMBEDDED_HEADERS, error) &&
           cltape_scratch_write(source->path, text->str, text->len, error);
}

struct cltape_source *cltape_source_create(const struct cltape_tools *tools,
                                           const struct cltape_value *unit,
                                           const struct cltape_value *device, const char *folder,
                                           struct cltape_error *error)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    struct cltape_source *source = g_new(struct cltape_source, 1);
    *source = (struct cltape_source){
        .tools = tools,
        .device = device,
        .path = g_build_filename(absolute, "input.cl", NULL),
        .prelude = g_build_filename(absolute, "cltape-prelude.h", NULL),
        .bitcode = g_build_filename(absolute, "cltape-output.bc", NULL),
    };
    if (!lay_out(source, unit, absolute, error))
        g_clear_pointer(&source, cltape_source_destroy);
    return source;
}

void cltape_source_destroy(struct cltape_source *source)
{
    if (!source)
        return;
    cltape_clang_options_release(&source->options);
    g_free(source->root);
    g_free(source->directory);
    g_free(source->path);
    g_free(source->prelude);
    g_free(source->bitcode);
    g_free(source);
}

static void add_all(GPtrArray *words, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        cltape_words_add(words, more->pdata[i], NULL);
}

static GPtrArray *language_of(const struct cltape_source *source)
{
    const char *standard = source->options.standard;
    if (!standard)
        standard = source->dialect == WITH_NEWEST_LANGUAGE ? "-cl-std=CL3.0" : "-cl-std=CL1.2";
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    cltape_words_add(words, "-x", "cl", standard, "-Wno-everything", "-nostdlibinc",
                     "-fbracket-depth=1024", NULL);
    /* In C99, a function that is only `inline` would have no body. */
    if (!strstr(standard, "++"))
        cltape_words_add(words, "-fgnu89-inline", NULL);
    for (size_t i = 0; i < cltape_value_length(source->device); i++)
        cltape_words_add(words, cltape_value_text(&source->device->items[i]), NULL);
    if (source->dialect >= WITH_EXTENSIONS)
        cltape_words_add(words, "-Xclang", "-cl-ext=+all", "-cl-no-stdinc", "-Xclang",
                         "-finclude-default-header", NULL);
    add_all(words, source->options.language);
    return words;
}

/* The recorded paths are what the user knows. */
static void restore_paths(const struct cltape_source *source, struct cltape_error *error)
{
    g_autoptr(GString) message = g_string_new(error->message);
    g_autofree char *own = g_strconcat(source->path, ":", NULL);
    g_string_replace(message, own, "line ", 0);
    g_string_replace(message, source->root, "", 0);
    g_string_replace(message, CLTAPE_EMBEDDED_HEADERS, "", 0);
    cltape_error_set(error, "%s", message->str);
}

/* `action` ends with NULL. */
static char *run_clang(const struct cltape_source *source, const char *prelude,
                       const char *const *action, struct cltape_error *error)
{
    if (!cltape_scratch_write(source->prelude, prelude, strlen(prelude), error))
        return NULL;
    g_autoptr(GPtrArray) command = language_of(source);
    g_ptr_array_insert(command, 0, g_strdup(source->tools->clang));
    g_autofree char *headers = g_strconcat(source->root, CLTAPE_EMBEDDED_HEADERS, NULL);
    cltape_words_add(command, "-ferror-limit=1", "-fno-crash-diagnostics", "-include",
                     source->prelude, "-I", headers, NULL);
    add_all(command, source->options.preprocessor);
    cltape_words_add(command, "-I", ".", source->path, NULL);
    for (; *action; action++)
        cltape_words_add(command, *action, NULL);
    char *printed = cltape_tool_run(command, source->directory, error);
    if (!printed)
        restore_paths(source, error);
    return printed;
}

/* -O1 keeps functions from being marked as not to be inlined. No optimiser runs, since it could
 * turn a copy of floats into one of integers. */
static LLVMModuleRef compile(const struct cltape_source *source, const char *prelude,
                             struct cltape_error *error)
{
    const char *action[] = {"-O1",
                            "-Xclang",
                            "-disable-llvm-passes",
                            "-Xclang",
                            "-disable-lifetime-markers",
                            "-cl-kernel-arg-info",
                            "-emit-llvm",
                            "-c",
                            "-o",
                            source->bitcode,
                            NULL};
    g_autofree char *printed = run_clang(source, prelude, action, error);
    return printed ? cltape_module_read(source->tools, source->bitcode, error) : NULL;
}

LLVMModuleRef cltape_source_compile(struct cltape_source *source, const char *prelude,
                                    struct cltape_error *error)
{
    struct cltape_error cause;
    enum dialect first = source->dialect,
                 last = source->options.standard ? WITH_EXTENSIONS : WITH_NEWEST_LANGUAGE;
    LLVMModuleRef module = compile(source, prelude, &cause);
    while (!module && source->dialect < last) {
        source->dialect++;
        module = compile(source, prelude, source->dialect == WITH_EXTENSIONS ? &cause : error);
    }
    if (source->is_dialect_known)
        source->dialect = first;
    source->is_dialect_known = true;
    if (!module)
        cltape_error_set(error,
                         "clang %d does not compile it (%.400s); keep it to standard OpenCL C, as "
                         "'cltape record --portable' asks the program to",
                         LLVM_VERSION_MAJOR, cause.message);
    return module;
}

char *cltape_source_preprocess(struct cltape_source *source, const char *prelude,
                               struct cltape_error *error)
{
    return run_clang(source, prelude, (const char *[]){"-E", "-P", NULL}, error);
}

/* libclang does not always find the headers that come with clang. */
GPtrArray *cltape_source_parser_arguments(const struct cltape_source *source)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    cltape_words_add(command, source->tools->clang, "-print-resource-dir", NULL);
    struct cltape_error ignored;
    g_autofree char *resources = cltape_tool_run(command, NULL, &ignored);
    g_autofree char *headers =
        resources ? g_strconcat(g_strchomp(resources), "/include", NULL) : NULL;
    GPtrArray *words = language_of(source);
    if (headers)
        cltape_words_add(words, "-isystem", headers, NULL);
    g_ptr_array_add(words, NULL);
    return words;
}
