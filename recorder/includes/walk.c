#include "recorder/includes/walk.h"

#include "recorder/includes/condition.h"
#include "recorder/includes/expansion.h"

/* This counts nested files and conditionals together. The stack is the recorded program's, and may
 * be small. */
enum {
    MAX_DEPTH = 256
};

struct include_walk {
    struct cltape_workspace *workspace;
    struct cltape_macros *macros;
    struct cltape_search *search;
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
    walk->workspace->incomplete |= !named || expansion.variants.truncated;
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

void cltape_walk_build(struct cltape_macros *macros, struct cltape_search *search,
                       const struct cltape_buffer *forced_includes, const char *source,
                       size_t source_size)
{
    struct include_walk walk = {.workspace = macros->workspace, .macros = macros, .search = search};
    struct cltape_text text = {.bytes = source, .size = source_size};
    struct cltape_file file = {.kind = CLTAPE_INPUT_SOURCE, .text = &text};

    const struct cltape_header_name *names =
        CLTAPE_ITEMS(forced_includes, struct cltape_header_name);
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(forced_includes, struct cltape_header_name); i++) {
        struct cltape_buffer found = {0};
        cltape_search_find(search, &file, &names[i], false, &found);
        enter_one_of(&walk, &found);
        cltape_buffer_release(&found);
    }
    enter(&walk, &file);
}
