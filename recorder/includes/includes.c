#include "recorder/includes/includes.h"

#include "format/call/build_options.h"
#include "recorder/includes/condition.h"
#include "recorder/includes/expansion.h"

#include <errno.h>

enum {
    /* This counts nested files and conditionals together. The stack is the recorded program's, and
     * may be small. */
    MAX_DEPTH = 256,
    STEP_LIMIT = 1 << 22,
};

/* A walk runs a build's directives in order, into every branch and file that a driver may reach. */
struct include_walk {
    struct cltape_workspace *workspace;
    struct cltape_macros *macros;
    struct cltape_include_search *search;
    struct cltape_buffer forced_includes; /* the struct cltape_header_name of each -include */
    unsigned depth;
};

static void run(struct include_walk *walk, const struct cltape_file *file, size_t begin,
                size_t end);

/* Runs a branch if it can be taken. If it may or may not be, a fork is left open on its second way,
 * in which the condition was false. */
static void run_if(struct include_walk *walk, const struct cltape_decision *decision,
                   const struct cltape_file *file, size_t begin, size_t end)
{
    if (decision->truth == CLTAPE_YES) {
        run(walk, file, begin, end);
    } else if (decision->truth == CLTAPE_MAYBE) {
        cltape_macros_fork(walk->macros);
        cltape_condition_assume(walk->macros, decision, true);
        run(walk, file, begin, end);
        cltape_macros_switch(walk->macros);
        cltape_condition_assume(walk->macros, decision, false);
        if (decision->on_guard)
            cltape_macros_assume_nested_guards(walk->macros);
    }
}

static void join_forks(struct include_walk *walk, size_t count)
{
    while (count-- > 0)
        cltape_macros_join(walk->macros);
}

/* Returns the index of the conditional's #endif. */
static size_t run_conditional(struct include_walk *walk, const struct cltape_file *file,
                              size_t index)
{
    struct cltape_directive *directives = file->text->directives.items;
    size_t forks = 0;
    bool settled = false;
    while (directives[index].kind != CLTAPE_DIRECTIVE_ENDIF &&
           cltape_workspace_spend(walk->workspace, 1)) {
        struct cltape_directive *branch = &directives[index];
        if (!settled) {
            struct cltape_decision decision =
                cltape_condition_decide(walk->macros, walk->search, file, branch);
            run_if(walk, &decision, file, index + 1, branch->branch_end);
            forks += decision.truth == CLTAPE_MAYBE;
            settled = decision.truth == CLTAPE_YES;
        }
        index = branch->branch_end;
    }
    join_forks(walk, forks);
    return index;
}

static void enter(struct include_walk *walk, struct cltape_file *file)
{
    /* With no macro changed since the last time, it would do the same again. This also ends
     * recursion that has no guard. */
    if (file->entered_at == walk->macros->version || !walk->workspace->steps_left)
        return;
    file->entered_at = walk->macros->version;

    struct cltape_text *text = file->text;
    if (!text->once) {
        text->directives = cltape_directives_scan(walk->workspace, text->bytes, text->size);
        text->once = cltape_macros_add_guard(walk->macros);
    }
    struct cltape_decision decision = cltape_condition_passes_guard(text->once);
    run_if(walk, &decision, file, 0, text->directives.count);
    join_forks(walk, decision.truth == CLTAPE_MAYBE);
}

/* A driver reads just one of the files, so none of them sees the macros of another. */
static void enter_one_of(struct include_walk *walk, const struct cltape_buffer *files)
{
    size_t count = CLTAPE_ITEM_COUNT(files, struct cltape_file *);
    if (count == 0)
        return;
    for (size_t i = 0; i < count - 1; i++) {
        cltape_macros_fork(walk->macros);
        enter(walk, CLTAPE_ITEMS(files, struct cltape_file *)[i]);
        cltape_macros_switch(walk->macros);
    }
    enter(walk, CLTAPE_ITEMS(files, struct cltape_file *)[count - 1]);
    join_forks(walk, count - 1);
}

/* Kept out of line, so that its locals are off the stack while includes nest. */
__attribute__((noinline)) static void find_included(struct include_walk *walk,
                                                    const struct cltape_file *file,
                                                    struct cltape_directive *directive,
                                                    struct cltape_buffer *found)
{
    struct cltape_expansion expansion = {
        .macros = walk->macros, .line = cltape_directive_tokens(walk->workspace, directive)};
    bool next = directive->kind == CLTAPE_DIRECTIVE_INCLUDE_NEXT;
    bool named = false;

    for (struct cltape_tokens tokens; cltape_expansion_next(&expansion, &tokens);) {
        struct cltape_header_name name;
        bool exists = false;
        if (cltape_tokens_header_name(walk->workspace, tokens, &name)) {
            exists =
                cltape_search_find(walk->search, file, &name, next, found) != CLTAPE_MATCH_NONE;
            named = true;
        }
        /* If a file exists as spelled, the doubtful word was a folder such as _build. */
        walk->workspace->incomplete |= expansion.uses_unknown && !exists;
    }
    walk->workspace->incomplete |= !named || expansion.truncated;
    cltape_expansion_release(&expansion);
}

static void run_include(struct include_walk *walk, const struct cltape_file *file,
                        struct cltape_directive *directive)
{
    struct cltape_buffer found = {0};
    find_included(walk, file, directive, &found);
    enter_one_of(walk, &found);
    cltape_buffer_release(&found);
}

static void run_define(struct include_walk *walk, struct cltape_directive *directive)
{
    if (!directive->definition) {
        struct cltape_lexer line = {.at = directive->operands, .end = directive->line_end};
        directive->definition = cltape_definition_create(walk->workspace, line);
    }
    if (directive->definition)
        cltape_macros_define(walk->macros, directive->definition);
    else
        directive->line_end = directive->operands; /* nameless, so not worth reading again */
}

static void run_undef(struct include_walk *walk, struct cltape_directive *directive)
{
    struct cltape_tokens line = cltape_directive_tokens(walk->workspace, directive);
    if (line.count)
        cltape_macros_undefine(walk->macros, &line.items[0]);
}

static void run_pragma(struct include_walk *walk, const struct cltape_file *file,
                       struct cltape_directive *directive)
{
    struct cltape_tokens line = cltape_directive_tokens(walk->workspace, directive);
    if (cltape_tokens_have(line, 0, "once"))
        cltape_macros_define_guard(walk->macros, file->text->once);
    if (line.count < 3 || line.items[2].kind != CLTAPE_TOKEN_STRING)
        return;

    struct cltape_token name = {.text = line.items[2].text + 1, .size = line.items[2].size - 2};
    if (cltape_tokens_have(line, 0, "push_macro"))
        cltape_macros_push(walk->macros, &name);
    else if (cltape_tokens_have(line, 0, "pop_macro"))
        cltape_macros_pop(walk->macros, &name);
}

static void run(struct include_walk *walk, const struct cltape_file *file, size_t begin, size_t end)
{
    if (walk->depth == MAX_DEPTH) {
        walk->workspace->incomplete = true;
        return;
    }
    walk->depth++;
    for (size_t i = begin; i < end && cltape_workspace_spend(walk->workspace, 1); i++) {
        struct cltape_directive *directive = &file->text->directives.items[i];
        switch (directive->kind) {
        case CLTAPE_DIRECTIVE_IF:
            i = run_conditional(walk, file, i);
            break;
        case CLTAPE_DIRECTIVE_DEFINE:
            run_define(walk, directive);
            break;
        case CLTAPE_DIRECTIVE_UNDEF:
            run_undef(walk, directive);
            break;
        case CLTAPE_DIRECTIVE_INCLUDE:
        case CLTAPE_DIRECTIVE_INCLUDE_NEXT:
            run_include(walk, file, directive);
            break;
        case CLTAPE_DIRECTIVE_PRAGMA:
            run_pragma(walk, file, directive);
            break;
        case CLTAPE_DIRECTIVE_ELSE:
        case CLTAPE_DIRECTIVE_ENDIF:
            break; /* run_conditional takes these */
        }
    }
    walk->depth--;
}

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

static void apply(struct include_walk *walk, enum cltape_option_kind kind,
                  const struct option_value *value, enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = walk->workspace;
    struct cltape_header_name name = as_path(workspace, value);
    switch (kind) {
    case CLTAPE_OPTION_DEFINE:
        define(walk->macros, value);
        break;
    case CLTAPE_OPTION_UNDEFINE:
        cltape_macros_undefine(walk->macros,
                               &(struct cltape_token){.text = value->text, .size = value->size});
        break;
    case CLTAPE_OPTION_FOLDER:
        cltape_search_add_folder(walk->search, &name, group);
        break;
    case CLTAPE_OPTION_OTHER_FOLDER:
        cltape_search_add_folder(walk->search, &name, CLTAPE_FOLDERS_UNORDERED);
        break;
    case CLTAPE_OPTION_FORCED_HEADER:
        cltape_workspace_append(workspace, &walk->forced_includes, &name, sizeof name);
        break;
    case CLTAPE_OPTION_OTHER:
        break;
    }
}

static void options_apply(struct include_walk *walk, const char *options,
                          enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = walk->workspace;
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
        apply(walk, option.kind, &value, group);
    }
}

static void walk_build(const struct cltape_build_inputs *inputs,
                       struct cltape_include_search *search)
{
    struct cltape_macros macros;
    cltape_macros_init(&macros, search->workspace);
    struct include_walk walk = {
        .workspace = search->workspace, .macros = &macros, .search = search};
    options_apply(&walk, inputs->options, CLTAPE_FOLDERS_OF_PROGRAM);
    options_apply(&walk, inputs->driver_options, CLTAPE_FOLDERS_OF_DRIVER);
    for (size_t i = 0; i < inputs->header_count; i++)
        cltape_search_embed(search, &inputs->headers[i]);

    struct cltape_text text = {.bytes = inputs->source, .size = inputs->source_size};
    struct cltape_file file = {.kind = CLTAPE_INPUT_SOURCE, .text = &text};
    const struct cltape_header_name *names =
        CLTAPE_ITEMS(&walk.forced_includes, struct cltape_header_name);
    for (size_t i = 0; i < walk.forced_includes.size / sizeof *names; i++) {
        struct cltape_buffer found = {0};
        cltape_search_find(search, &file, &names[i], false, &found);
        enter_one_of(&walk, &found);
        cltape_buffer_release(&found);
    }
    enter(&walk, &file);
    cltape_buffer_release(&walk.forced_includes);
    cltape_macros_release(&macros);
}

static const struct cltape_included_file *list_files(const struct cltape_include_search *search)
{
    const struct cltape_buffer *on_disk = &search->on_disk;
    size_t count = CLTAPE_ITEM_COUNT(on_disk, struct cltape_file *);
    struct cltape_included_file *list = cltape_arena_alloc(search->storage, count, sizeof *list);
    for (size_t i = 0; list && i < count; i++) {
        const struct cltape_file *file = CLTAPE_ITEMS(on_disk, struct cltape_file *)[i];
        struct cltape_text *text = file->text;
        list[i] = (struct cltape_included_file){
            file->path, text->bytes, text->size,
            cltape_search_anchors_in(search, text->bytes, text->size), text->listed_at};
        text->listed_at = text->listed_at ? text->listed_at : i + 1;
    }
    return list;
}

/* On success the result owns the search's storage. */
static struct cltape_includes *publish(const struct cltape_build_inputs *inputs,
                                       struct cltape_include_search *search)
{
    cltape_search_sort_anchors(search);
    struct cltape_includes *includes = cltape_arena_alloc(search->storage, 1, sizeof *includes);
    struct cltape_anchors *headers =
        cltape_arena_alloc(search->storage, inputs->header_count, sizeof *headers);
    if (!includes || !headers)
        return NULL;
    for (size_t i = 0; i < inputs->header_count; i++)
        headers[i] =
            cltape_search_anchors_in(search, inputs->headers[i].text, inputs->headers[i].size);
    *includes = (struct cltape_includes){
        .files = list_files(search),
        .file_count = CLTAPE_ITEM_COUNT(&search->on_disk, struct cltape_file *),
        .source_anchors = cltape_search_anchors_in(search, inputs->source, inputs->source_size),
        .option_anchors =
            cltape_search_anchors_in(search, inputs->options, strlen(inputs->options)),
        .header_anchors = headers,
        .complete = !search->workspace->incomplete,
    };
    includes->storage = *search->storage;
    return includes->storage.failed ? NULL : includes;
}

struct cltape_includes *cltape_includes_create(const struct cltape_build_inputs *inputs)
{
    int programs_errno = errno;
    struct cltape_arena storage = {0};
    struct cltape_workspace workspace = {.steps_left = STEP_LIMIT,
                                         .has_windows_paths = inputs->has_windows_paths};
    struct cltape_include_search search = {
        .workspace = &workspace, .storage = &storage, .working_directory = inputs->directory};

    walk_build(inputs, &search);
    struct cltape_includes *includes = workspace.out_of_memory ? NULL : publish(inputs, &search);
    if (!includes)
        cltape_arena_release(&storage);

    cltape_search_release(&search);
    cltape_arena_release(&workspace.arena);
    errno = programs_errno;
    return includes;
}

void cltape_includes_destroy(struct cltape_includes *includes)
{
    if (includes) {
        struct cltape_arena storage = includes->storage;
        cltape_arena_release(&storage);
    }
}
