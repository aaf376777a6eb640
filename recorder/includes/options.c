#include "recorder/includes/options.h"

#include "recorder/includes/path.h"

enum option_action {
    DEFINE,
    UNDEFINE,
    ADD_FOLDER,
    ADD_UNORDERED_FOLDER,
    FORCE_INCLUDE
};

static const struct include_option {
    const char *prefix;
    enum option_action action;
} known_options[] = {
    {"-D", DEFINE},
    {"-U", UNDEFINE},
    {"-I", ADD_FOLDER},
    {"-iquote", ADD_UNORDERED_FOLDER},
    {"-isystem", ADD_UNORDERED_FOLDER},
    {"-idirafter", ADD_UNORDERED_FOLDER},
    {"-include", FORCE_INCLUDE},
    {"-imacros", FORCE_INCLUDE},
};

/* A word of the options: as it was written, and as a shell would pass it on. */
struct option_word {
    const char *written;
    const char *written_end;
    char *text;
    const char **origins; /* where each byte of `text` was written */
    size_t size;
    bool has_windows_paths, is_definition;
};

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* An apostrophe within a word is more likely part of a name than a quote. */
static bool opens_quote(const char *word, const char *at)
{
    bool starts_value = at == word || at[-1] == '=' || (at == word + 2 && *word == '-');
    return (*at == '"' || (*at == '\'' && starts_value)) && strchr(at + 1, *at);
}

/* Any other backslash stays. A Windows path may begin with two, and end with one before its quote.
 */
static bool is_escape(const struct option_word *word, const char *at)
{
    if (word->has_windows_paths)
        return word->is_definition && at[0] == '\\' && at[1] == '"';
    return at[0] == '\\' && (at[1] == '"' || at[1] == '\'' || at[1] == '\\' || is_space(at[1]));
}

/* Measures the word, and fills `text` and `origins` if they are there. */
static void unquote(struct option_word *word)
{
    const char *at = word->written;
    word->size = 0;
    for (char quote = '\0'; *at && (quote || !is_space(*at)); at++) {
        if (*at == quote) {
            quote = '\0';
        } else if (!quote && opens_quote(word->written, at)) {
            quote = *at;
        } else {
            at += quote != '\'' && is_escape(word, at);
            if (word->text) {
                word->text[word->size] = *at;
                word->origins[word->size] = at;
            }
            word->size++;
        }
    }
    word->written_end = at;
}

static bool read_word(struct cltape_workspace *workspace, const char **cursor, bool is_definition,
                      struct option_word *word)
{
    while (is_space(**cursor))
        ++*cursor;
    *word = (struct option_word){.written = *cursor,
                                 .has_windows_paths = workspace->has_windows_paths,
                                 .is_definition = is_definition || strncmp(*cursor, "-D", 2) == 0};
    unquote(word);
    word->text = cltape_workspace_alloc(workspace, word->size + 1);
    word->origins = cltape_workspace_alloc(workspace, word->size * sizeof *word->origins);
    if (!**cursor || !word->text || !word->origins)
        return false;
    unquote(word);
    *cursor = word->written_end;
    return true;
}

static void drop_prefix(struct option_word *word, size_t size)
{
    word->written = word->origins[size - 1] + 1;
    word->text += size;
    word->origins += size;
    word->size -= size;
}

/* Reads NAME=BODY as the line "NAME BODY", and NAME alone as "NAME 1". `origins` is NULL for text
 * that lies in the options themselves. */
static struct cltape_definition *parse_definition(struct cltape_workspace *workspace,
                                                  const char *text, size_t size,
                                                  const char *const *origins)
{
    char *line = cltape_workspace_alloc(workspace, size + 2);
    const char **line_origins = cltape_workspace_alloc(workspace, size * sizeof *line_origins);
    if (!line || !line_origins)
        return NULL;
    for (size_t i = 0; i < size; i++) {
        line[i] = text[i];
        line_origins[i] = origins ? origins[i] : &text[i];
    }
    char *equals = strchr(line, '=');
    if (equals) {
        *equals = ' ';
    } else {
        line[size++] = ' ';
        line[size++] = '1';
    }
    return cltape_definition_create(workspace,
                                    (struct cltape_lexer){line, line + size, line, line_origins});
}

/* Some drivers remove quotes as a shell does and some keep them, so both readings count. */
static void define(struct cltape_macros *macros, const struct option_word *word)
{
    size_t written_size = (size_t)(word->written_end - word->written);
    struct cltape_definition *unquoted =
        parse_definition(macros->workspace, word->text, word->size, word->origins);
    if (!unquoted)
        return;
    struct cltape_definition *verbatim = NULL;
    if (written_size != word->size)
        verbatim = parse_definition(macros->workspace, word->written, written_size, NULL);
    if (!verbatim) {
        cltape_macros_define(macros, unquoted);
        return;
    }
    cltape_macros_fork(macros);
    cltape_macros_define(macros, unquoted);
    cltape_macros_switch(macros);
    cltape_macros_define(macros, verbatim);
    cltape_macros_join(macros);
}

static struct cltape_header_name as_path(struct cltape_workspace *workspace,
                                         const struct option_word *word)
{
    struct cltape_buffer backslashes = {0};
    for (size_t i = 0; word->has_windows_paths && i < word->size; i++)
        if (word->text[i] == '\\')
            cltape_workspace_append(workspace, &backslashes, &word->origins[i],
                                    sizeof word->origins[i]);
    bool is_absolute =
        word->size && cltape_path_is_absolute(workspace, word->text[0], word->text[1]);
    return (struct cltape_header_name){.path = word->text,
                                       .slash = is_absolute ? word->origins[0] : NULL,
                                       .backslashes =
                                           cltape_workspace_keep_list(workspace, &backslashes)};
}

static void apply(const struct cltape_option_targets *targets, enum option_action action,
                  const struct option_word *value, enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = targets->macros->workspace;
    struct cltape_header_name name = as_path(workspace, value);
    switch (action) {
    case DEFINE:
        define(targets->macros, value);
        break;
    case UNDEFINE:
        cltape_macros_undefine(targets->macros,
                               &(struct cltape_token){.text = value->text, .size = value->size});
        break;
    case ADD_FOLDER:
        cltape_search_add_folder(targets->search, &name, group);
        break;
    case ADD_UNORDERED_FOLDER:
        cltape_search_add_folder(targets->search, &name, CLTAPE_FOLDERS_UNORDERED);
        break;
    case FORCE_INCLUDE:
        cltape_workspace_append(workspace, targets->forced_includes, &name, sizeof name);
        break;
    }
}

static const struct include_option *find_option(const struct option_word *word)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(known_options); i++) {
        if (strncmp(word->text, known_options[i].prefix, strlen(known_options[i].prefix)) == 0)
            return &known_options[i];
    }
    return NULL;
}

void cltape_options_apply(const struct cltape_option_targets *targets, const char *options,
                          enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = targets->macros->workspace;
    for (struct option_word word; read_word(workspace, &options, false, &word);) {
        const struct include_option *option = find_option(&word);
        if (!option)
            continue;
        bool joined = word.size > strlen(option->prefix);
        if (joined)
            drop_prefix(&word, strlen(option->prefix));
        if (joined || read_word(workspace, &options, option->action == DEFINE, &word))
            apply(targets, option->action, &word, group);
    }
}
