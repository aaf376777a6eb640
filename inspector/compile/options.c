#include "inspector/compile/options.h"

#include "format/call/build_options.h"
#include "inspector/compile/tools.h"
#include "model/programs/anchors.h"

/* This stands for the include root until the options are split, since that may have spaces. */
#define ROOT_MARK "/\001root\001"

static const char *const language_options[] = {
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    NULL,
};

/* The first prefix that fits counts. Drivers also accept versions that no language has. */
static const char *find_standard(const char *version)
{
    static const char *const standards[][2] = {
        {"CL1.0", "-cl-std=CL1.0"}, {"CL1.1", "-cl-std=CL1.1"}, {"CL1.", "-cl-std=CL1.2"},
        {"CL2.", "-cl-std=CL2.0"},  {"CL3.", "-cl-std=CL3.0"},  {"CLC++2021", "-cl-std=CLC++2021"},
        {"CLC++", "-cl-std=CLC++"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(standards); i++)
        if (g_ascii_strncasecmp(version, standards[i][0], strlen(standards[i][0])) == 0)
            return standards[i][1];
    return NULL;
}

/* A word that begins with "@" would name a file of further arguments. */
static void add_path(GPtrArray *words, const char *option, const char *path, const char *root)
{
    bool is_outside = *path == '/' && !g_str_has_prefix(path, root);
    g_autofree char *within = g_strconcat(is_outside ? root : *path == '@' ? "./" : "", path, NULL);
    cltape_words_add(words, option, within, NULL);
}

static void add_option(struct cltape_clang_options *options, enum cltape_option_kind kind,
                       const char *value, const char *root)
{
    static const char standard[] = "-cl-std=";
    switch (kind) {
    case CLTAPE_OPTION_DEFINE:
    case CLTAPE_OPTION_UNDEFINE:
        if (g_ascii_isalpha(*value) || *value == '_')
            cltape_words_add(options->preprocessor, kind == CLTAPE_OPTION_DEFINE ? "-D" : "-U",
                             value, NULL);
        break;
    case CLTAPE_OPTION_FOLDER:
        add_path(options->preprocessor, "-I", value, root);
        break;
    case CLTAPE_OPTION_OTHER_FOLDER:
        add_path(options->preprocessor, "-isystem", value, root);
        break;
    case CLTAPE_OPTION_FORCED_HEADER:
        add_path(options->preprocessor, "-include", value, root);
        break;
    case CLTAPE_OPTION_OTHER:
        if (g_str_has_prefix(value, standard))
            options->standard = find_standard(value + strlen(standard));
        else if (g_strv_contains(language_options, value))
            cltape_words_add(options->language, value, NULL);
    }
}

struct cltape_clang_options cltape_clang_options_read(const struct cltape_value *unit,
                                                      const char *root)
{
    struct cltape_clang_options options = {NULL, g_ptr_array_new_with_free_func(g_free),
                                           g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GString) text = g_string_new(cltape_value_text(CLTAPE_PART(unit, UNIT_OPTIONS)));
    g_autoptr(GArray) anchors = cltape_anchors_of(CLTAPE_PART(unit, UNIT_OPTION_ANCHORS));
    cltape_anchors_insert(text, anchors, ROOT_MARK);
    g_autofree char *room = g_malloc(text->len + 1);
    const char *cursor = text->str;
    for (struct cltape_build_option option; cltape_build_option_next(&cursor, false, &option);) {
        size_t size = cltape_build_option_value(&option, room, NULL);
        g_autoptr(GString) value = g_string_new_len(room, (gssize)size);
        g_string_replace(value, ROOT_MARK, root, 0);
        add_option(&options, option.kind, value->str, root);
    }
    return options;
}

void cltape_clang_options_release(struct cltape_clang_options *options)
{
    g_clear_pointer(&options->language, g_ptr_array_unref);
    g_clear_pointer(&options->preprocessor, g_ptr_array_unref);
}
