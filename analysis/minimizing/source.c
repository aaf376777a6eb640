#include "analysis/minimizing/flat_source.h"
#include "analysis/minimizing/reduction.h"
#include "model/programs/tokens.h"
#include "replayer/inspection/subprocess.h"

#define STYLE "--style={BasedOnStyle: LLVM, IndentWidth: 4, ColumnLimit: 100}"

static bool has_new_warning(const char *now, const char *before)
{
    for (const char *at = now; (at = strstr(at, "[-W")); at++) {
        g_autofree char *name = g_strndup(at, strcspn(at, "]") + 1);
        if (!strstr(before, name))
            return true;
    }
    return false;
}

GBytes *cltape_source_accept(const struct cltape_reducer *reducer, GBytes *source)
{
    const struct cltape_session *session = reducer->minimizer->session;
    g_autofree char *said =
        reducer->warnings ? cltape_source_warnings(session, reducer->clang, source) : NULL;
    if (reducer->warnings && (!said || has_new_warning(said, reducer->warnings)))
        return NULL;
    struct cltape_subprocess formatter = {
        (char *[]){reducer->formatter, STYLE, "kernel.cl", NULL}, .files = {{"kernel.cl", source}},
        .is_unconfined = session->options.is_unconfined, .seconds = CLTAPE_USUAL_SECONDS};
    char *formatted = reducer->formatter ? cltape_subprocess_run(&formatter) : NULL;
    return formatted ? g_bytes_new_take(formatted, strlen(formatted)) : g_bytes_ref(source);
}

/* C-Vise's package brings one whose name has a version. */
static char *find_formatter(void)
{
    const unsigned oldest = 11, newest = 40;
    char *path = cltape_llvm_program_find("clang-format");
    for (unsigned version = newest; !path && version >= oldest; version--) {
        g_autofree char *name = g_strdup_printf("clang-format-%u", version);
        path = g_find_program_in_path(name);
    }
    return path;
}

static void drop_calls(struct cltape_reducer *reducer)
{
    cltape_minimizer_drop_calls(reducer->minimizer);
    if (!reducer->minimizer->has_failed)
        cltape_candidate_adopt(reducer, NULL);
}

/* There are none to compare with if clang refuses the source as it is. */
static void take_first_warnings(struct cltape_reducer *reducer,
                                const struct cltape_flat_source *flat, const char *options,
                                GBytes *source)
{
    g_strfreev(reducer->clang);
    g_free(reducer->warnings);
    reducer->clang = cltape_flat_source_warning_command(flat, options);
    reducer->warnings = cltape_source_warnings(reducer->minimizer->session, reducer->clang, source);
}

/* The fault may rest on a macro that only one target defines. The source is then reduced as it is,
 * unless it names files by paths that a change would move. */
static bool take_flat(struct cltape_reducer *reducer, const struct cltape_flat_source *flat)
{
    take_first_warnings(reducer, flat, flat->options, flat->text);
    if (cltape_candidate_try(reducer, (struct cltape_edit){flat->text, .options = flat->options})) {
        drop_calls(reducer);
        return true;
    }
    bool is_editable = cltape_culprit_source(reducer->culprit) && !flat->has_anchors;
    if (is_editable)
        take_first_warnings(reducer, flat, flat->given_options, reducer->culprit->code);
    else
        cltape_reducer_note(reducer, "the source is not reduced, since as one preprocessed text it "
                                     "does not build, or does not show the difference");
    return is_editable;
}

bool cltape_source_flatten(struct cltape_reducer *reducer)
{
    struct cltape_minimizer *minimizer = reducer->minimizer;
    cltape_reducer_show_progress(reducer, "dropping what the kernel does not need");
    reducer->formatter = reducer->formatter ? reducer->formatter : find_formatter();
    g_autoptr(cltape_flat_source) flat = cltape_flat_source_create(
        minimizer->session, minimizer->best->prescan, reducer->culprit->program);
    minimizer->has_failed |= !flat;
    if (flat && flat->why_none)
        cltape_remarks_add(&minimizer->result->notes, "the source is not reduced, since %s",
                           flat->why_none);
    return flat && flat->text && take_flat(reducer, flat);
}

/* The tokens between the parentheses of a kernel's first declaration. Both are 0 if it has none. */
struct parameter_list {
    guint first, end;
};

static struct parameter_list find_parameters(const GArray *tokens, const char *kernel)
{
    for (guint i = 0; kernel && i + 1 < tokens->len; i = cltape_tokens_skip_brackets(tokens, i))
        if (cltape_token_is(CLTAPE_TOKEN(tokens, i), kernel) &&
            cltape_token_is(CLTAPE_TOKEN(tokens, i + 1), "("))
            return (struct parameter_list){i + 2, cltape_tokens_skip_brackets(tokens, i + 1) - 1};
    return (struct parameter_list){0};
}

static char *parameters_text(const GArray *tokens, const char *kernel)
{
    struct parameter_list list = find_parameters(tokens, kernel);
    return list.first ? cltape_tokens_join(tokens, list.first, list.end) : NULL;
}

bool cltape_source_is_plausible(const struct cltape_reducer *reducer, const char *source)
{
    g_autoptr(GArray) tokens = cltape_tokens_split(source);
    g_autoptr(GArray) best = cltape_tokens_split(cltape_culprit_source(reducer->culprit));
    int imbalance = 0;
    for (guint i = 0; i < tokens->len; i++)
        imbalance += cltape_token_nesting(CLTAPE_TOKEN(tokens, i));
    for (guint i = 0; i < best->len; i++)
        imbalance -= cltape_token_nesting(CLTAPE_TOKEN(best, i));
    g_autofree char *now = parameters_text(tokens, reducer->culprit->name),
                    *before = parameters_text(best, reducer->culprit->name);
    return tokens->len && !imbalance && !g_strcmp0(now, before);
}

static bool is_used_after(const GArray *tokens, guint first, struct cltape_source_token name)
{
    g_autofree char *text = g_strndup(name.text, name.size);
    while (first < tokens->len && !cltape_token_is(CLTAPE_TOKEN(tokens, first), text))
        first++;
    return first < tokens->len;
}

/* Returns the source without a parameter, counted from 1, if nothing after the list has its name.
 * `*exists` tells whether there is such a parameter. */
static GBytes *without_parameter(const struct cltape_culprit *culprit, unsigned position,
                                 bool *exists)
{
    const char *source = cltape_culprit_source(culprit);
    g_autoptr(GArray) tokens = cltape_tokens_split(source);
    struct parameter_list list = find_parameters(tokens, culprit->name);
    guint first = list.first, end = list.first;
    for (unsigned passed = 0; passed < position; passed++) {
        first = passed ? end + 1 : end;
        for (end = first; end < list.end && !cltape_token_is(CLTAPE_TOKEN(tokens, end), ",");)
            end = cltape_tokens_skip_brackets(tokens, end);
    }
    if (!(*exists = first < list.end && end > first + 1) ||
        is_used_after(tokens, list.end, CLTAPE_TOKEN(tokens, end - 1)))
        return NULL;
    bool is_last = end == list.end;
    const char *from = CLTAPE_TOKEN(tokens, first - (is_last && first > list.first)).text,
               *to = CLTAPE_TOKEN(tokens, end).text + !is_last;
    GString *text = g_string_new(source);
    return g_string_free_to_bytes(g_string_erase(text, from - source, to - from));
}

void cltape_source_drop_parameters(struct cltape_reducer *reducer)
{
    bool exists = true, has_dropped = false;
    for (unsigned position = 1; exists && cltape_reducer_goes_on(reducer);) {
        g_autoptr(GBytes) source = without_parameter(reducer->culprit, position, &exists);
        if (source)
            cltape_reducer_show_progress(reducer, "dropping unused parameters");
        if (source && cltape_candidate_try(
                          reducer, (struct cltape_edit){source, .dropped_parameter = position}))
            has_dropped = true;
        else
            position++;
    }
    if (has_dropped)
        drop_calls(reducer);
}
