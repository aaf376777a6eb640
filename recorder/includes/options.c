#include "recorder/includes/options.h"

#include "format/call/build_options.h"
#include "recorder/includes/path.h"

/* An option's value without its quotes. */
struct option_value {
    char *text;
    const char **origins; /* where each byte of `text` was written */
    size_t size, written_size;
    const char *written;
};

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
static void define(struct cltape_macros *macros, const struct option_value *value)
{
    struct cltape_definition *unquoted =
        parse_definition(macros->workspace, value->text, value->size, value->origins);
    if (!unquoted)
        return;
    struct cltape_definition *verbatim = NULL;
    if (value->written_size != value->size)
        verbatim = parse_definition(macros->workspace, value->written, value->written_size, NULL);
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
                                         const struct option_value *value)
{
    struct cltape_buffer backslashes = {0};
    for (size_t i = 0; workspace->has_windows_paths && i < value->size; i++)
        if (value->text[i] == '\\')
            cltape_workspace_append(workspace, &backslashes, &value->origins[i],
                                    sizeof value->origins[i]);
    bool is_absolute =
        value->size && cltape_path_is_absolute(workspace, value->text[0], value->text[1]);
    return (struct cltape_header_name){.path = value->text,
                                       .slash = is_absolute ? value->origins[0] : NULL,
                                       .backslashes =
                                           cltape_workspace_keep_list(workspace, &backslashes)};
}

static void apply(const struct cltape_option_targets *targets, enum cltape_option_kind kind,
                  const struct option_value *value, enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = targets->macros->workspace;
    struct cltape_header_name name = as_path(workspace, value);
    switch (kind) {
    case CLTAPE_OPTION_DEFINE:
        define(targets->macros, value);
        break;
    case CLTAPE_OPTION_UNDEFINE:
        cltape_macros_undefine(targets->macros,
                               &(struct cltape_token){.text = value->text, .size = value->size});
        break;
    case CLTAPE_OPTION_FOLDER:
        cltape_search_add_folder(targets->search, &name, group);
        break;
    case CLTAPE_OPTION_OTHER_FOLDER:
        cltape_search_add_folder(targets->search, &name, CLTAPE_FOLDERS_UNORDERED);
        break;
    case CLTAPE_OPTION_FORCED_HEADER:
        cltape_workspace_append(workspace, targets->forced_includes, &name, sizeof name);
        break;
    case CLTAPE_OPTION_OTHER:
        break;
    }
}

void cltape_options_apply(const struct cltape_option_targets *targets, const char *options,
                          enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = targets->macros->workspace;
    struct cltape_build_option option;
    while (cltape_build_option_next(&options, workspace->has_windows_paths, &option)) {
        if (option.kind == CLTAPE_OPTION_OTHER)
            continue;
        struct option_value value = {.written = option.value.at,
                                     .written_size = (size_t)(option.value_end - option.value.at)};
        value.text = cltape_workspace_alloc(workspace, value.written_size + 1);
        value.origins = cltape_workspace_alloc(workspace, value.written_size * sizeof(char *));
        if (!value.text || !value.origins)
            return;
        value.size = cltape_build_option_value(&option, value.text, value.origins);
        apply(targets, option.kind, &value, group);
    }
}
