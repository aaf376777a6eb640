#include "recorder/includes/condition.h"

#include "recorder/includes/expansion.h"
#include "recorder/includes/expression.h"

static void count_outcome(struct cltape_verdict *verdict, size_t candidate, enum cltape_truth truth)
{
    verdict->if_true |= (uint64_t)(truth != CLTAPE_NO) << candidate;
    verdict->if_false |= (uint64_t)(truth != CLTAPE_YES) << candidate;
    if (verdict->if_true && verdict->if_false)
        verdict->truth = CLTAPE_MAYBE;
    else
        verdict->truth = truth;
}

static struct cltape_verdict test_macro(struct cltape_macro *macro, bool wants_defined)
{
    struct cltape_verdict verdict = {.truth = CLTAPE_MAYBE, .macro = macro};
    for (size_t i = 0; macro && i < macro->candidates.count; i++) {
        bool defined = macro->candidates.items[i]->kind != CLTAPE_DEFINITION_NONE;
        count_outcome(&verdict, i, defined == wants_defined ? CLTAPE_YES : CLTAPE_NO);
    }
    return verdict;
}

static struct cltape_verdict test_expression(struct cltape_macros *macros,
                                             struct cltape_search *search,
                                             const struct cltape_file *file,
                                             struct cltape_tokens line)
{
    struct cltape_expansion expansion = {.macros = macros, .line = line, .is_condition = true};
    struct cltape_verdict verdict = {.truth = CLTAPE_MAYBE};
    bool one_macro = true;
    bool probes_files = false;

    for (struct cltape_tokens tokens; cltape_expansion_next(&expansion, &tokens);) {
        struct cltape_evaluation evaluation = cltape_expression_evaluate(search, file, tokens);
        probes_files |= evaluation.probes_files;
        if (evaluation.malformed && !expansion.uses_unknown)
            continue; /* a build that got here failed */

        const struct cltape_choice *choice = cltape_variants_only_choice(&expansion.variants);
        one_macro = one_macro && choice;
        verdict.macro = one_macro ? choice->macro : NULL;
        count_outcome(&verdict, one_macro ? choice->candidate : 0, evaluation.truth);
        if (verdict.truth == CLTAPE_MAYBE && !one_macro && !probes_files)
            break; /* the other variants can add nothing */
    }
    if (expansion.variants.truncated) {
        verdict = (struct cltape_verdict){.truth = CLTAPE_MAYBE};
        macros->workspace->incomplete |= probes_files;
    }
    cltape_expansion_release(&expansion);
    return verdict;
}

/* Whether the branch starts with a #define and spans the file, bar a leading #pragma once. */
static bool has_shape_of_guard(const struct cltape_file *file,
                               const struct cltape_directive *branch)
{
    const struct cltape_directives *all = &file->text->directives;
    return file->kind != CLTAPE_FILE_SOURCE && branch->kind == CLTAPE_DIRECTIVE_IF &&
           branch - all->items <= 1 && branch->branch_end == all->count - 1 &&
           branch[1].kind == CLTAPE_DIRECTIVE_DEFINE;
}

static bool starts_by_defining(struct cltape_macros *macros, struct cltape_directive *branch,
                               const struct cltape_macro *macro)
{
    struct cltape_tokens line = cltape_directive_tokens(macros->workspace, &branch[1]);
    return line.count && cltape_macros_find(macros, &line.items[0]) == macro;
}

struct cltape_verdict cltape_condition_decide(struct cltape_macros *macros,
                                              struct cltape_search *search,
                                              const struct cltape_file *file,
                                              struct cltape_directive *directive)
{
    if (directive->test == CLTAPE_TEST_NONE)
        return (struct cltape_verdict){.truth = CLTAPE_YES};

    struct cltape_tokens line = cltape_directive_tokens(macros->workspace, directive);
    struct cltape_verdict verdict;
    if (directive->test == CLTAPE_TEST_EXPRESSION) {
        verdict = test_expression(macros, search, file, line);
    } else {
        verdict = test_macro(line.count ? cltape_macros_find(macros, &line.items[0]) : NULL,
                             directive->test == CLTAPE_TEST_DEFINED);
    }
    if (verdict.macro && has_shape_of_guard(file, directive) &&
        starts_by_defining(macros, directive, verdict.macro))
        verdict.on_guard = verdict.macro->is_guard = true;
    return verdict;
}

struct cltape_verdict cltape_condition_passes_guard(struct cltape_macro *guard)
{
    struct cltape_verdict verdict = test_macro(guard, false);
    verdict.on_guard = true;
    return verdict;
}

void cltape_condition_assume(struct cltape_macros *macros, const struct cltape_verdict *verdict,
                             bool outcome)
{
    if (verdict->macro)
        cltape_macros_narrow(macros, verdict->macro,
                             outcome ? verdict->if_true : verdict->if_false);
}
