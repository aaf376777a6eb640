/* Splits the options of a build, a compile or a link. It allocates nothing.
 *
 * The specification says little about quotes, and drivers differ. This reads words as a shell does,
 * but keeps a stray quote or backslash, since those occur in real paths. Each option also says
 * where it was written, so a caller can pass it on unchanged. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum cltape_option_kind {
    CLTAPE_OPTION_OTHER,
    CLTAPE_OPTION_DEFINE,        /* -D */
    CLTAPE_OPTION_UNDEFINE,      /* -U */
    CLTAPE_OPTION_FOLDER,        /* -I */
    CLTAPE_OPTION_OTHER_FOLDER,  /* -iquote, -isystem and -idirafter */
    CLTAPE_OPTION_FORCED_HEADER, /* -include and -imacros */
};

/* A position within a word, with the state that is needed to read on from it. */
struct cltape_option_word {
    const char *begin, *at;
    char quote; /* the one that is open, or 0 */
    bool has_windows_paths, is_definition;
};

/* An option is one word, with its value if that is a word apart, and with any further words that do
 * not begin with a dash. -Xclang or -mllvm is part of the option that it passes on. */
struct cltape_build_option {
    enum cltape_option_kind kind;
    const char *begin, *end;

    /* The value is written from `value.at` to `value_end`. An option of no known kind has its whole
     * word as the value. */
    struct cltape_option_word value;
    const char *value_end;
};

/* Reads the option at `*cursor` and moves the cursor past it. Returns false at the end of the text.
 * With `has_windows_paths`, a backslash escapes nothing but a quote in a definition. */
bool cltape_build_option_next(const char **cursor, bool has_windows_paths,
                              struct cltape_build_option *option);

/* Writes an option's value without its quotes and escapes, and returns its size. `origins` may be
 * NULL; otherwise it gets the place where each byte was written. Both need space for
 * `value_end - value.at` items. No NUL is added. */
size_t cltape_build_option_value(const struct cltape_build_option *option, char *text,
                                 const char **origins);

/* Whether the option's value is a header or a folder of headers. */
static inline bool cltape_build_option_names_path(const struct cltape_build_option *option)
{
    return option->kind >= CLTAPE_OPTION_FOLDER;
}

/* Whether this is an -I with double quotes, which some drivers take for part of the folder. */
bool cltape_build_option_is_quoted_folder(const struct cltape_build_option *option);

/* Returns the start of the last option that begins with `prefix`, or NULL. `options` may be NULL.
 */
const char *cltape_build_options_find(const char *options, const char *prefix);
