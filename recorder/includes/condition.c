#include "recorder/includes/condition.h"

#include "recorder/includes/expansion.h"
#include "recorder/includes/expression.h"

static void count_outcome(struct cltape_decision *decision, size_t candidate,
                          enum cltape_truth truth)
{
    decision->if_true |= (uint64_t)(truth != CLTAPE_NO) << candidate;
    decision->if_false |= (uint64_t)(truth != CLTAPE_YES) << candidate;
    if (decision->if_true && decision->if_false)
        decision->truth = CLTAPE_MAYBE;
    else
        decision->truth = truth;
}

static struct cltape_decision test_macro(struct cltape_macro *macro, bool wants_defined)
{
    struct cltape_decision decision = {.truth = CLTAPE_MAYBE, .macro = macro};
    for (size_t i = 0; macro && i < macro->candidates.count; i++) {
        bool defined = macro->candidates.items[i]->kind != CLTAPE_DEFINITION_NONE;
        count_outcome(&decision, i, defined == wants_defined ? CLTAPE_YES : CLTAPE_NO);
    }
    return decision;
}

static struct cltape_decision test_expression(struct cltape_macros *macros,
                                              struct cltape_search *search,
                                              const struct cltape_file *file,
                                              struct cltape_tokens line)
{
    struct cltape_expansion expansion = {.macros = macros, .line = line, .is_condition = true};
    struct cltape_decision decision = {.truth = CLTAPE_MAYBE};
    bool one_macro = true;
    bool probes_files = false;

    for (struct cltape_tokens tokens; cltape_expansion_next(&expansion, &tokens);) {
        struct cltape_evaluation evaluation = cltape_expression_evaluate(search, file, tokens);
        probes_files |= evaluation.probes_files;
        if (evaluation.malformed && !expansion.uses_unknown)
            continue; /* a build that got here failed */

        const struct cltape_choice *choice = cltape_variants_only_choice(&expansion.variants);
        one_macro = one_macro && choice;
        decision.macro = one_macro ? choice->macro : NULL;
        count_outcome(&decision, one_macro ? choice->candidate : 0, evaluation.truth);
        if (decision.truth == CLTAPE_MAYBE && !one_macro && !probes_files)
            break; /* the other variants can add nothing */
    }
    if (expansion.variants.truncated) {
        decision = (struct cltape_decision){.truth = CLTAPE_MAYBE};
        macros->workspace->incomplete |= probes_files;
    }
    cltape_expansion_release(&expansion);
    return decision;
}

/* Whether the branch starts with a #define and spans the file, bar a leading #pragma once. */
static bool has_shape_of_guard(const struct cltape_file *file,
                               const struct cltape_directive *branch)
{
    const struct cltape_directives *all = &file->text->directives;
    return file->kind != CLTAPE_INPUT_SOURCE && branch->kind == CLTAPE_DIRECTIVE_IF &&
           branch - all->items <= 1 && branch->branch_end == all->count - 1 &&
           branch[1].kind == CLTAPE_DIRECTIVE_DEFINE;
}

static bool starts_by_defining(struct cltape_macros *macros, struct cltape_directive *branch,
                               const struct cltape_macro *macro)
{
    struct cltape_tokens line = cltape_directive_tokens(macros->workspace, &branch[1]);
    return line.count && cltape_macros_find(macros, &line.items[0]) == macro;
}

struct cltape_decision cltape_condition_decide(struct cltape_macros *macros,
                                               struct cltape_search *search,
                                               const struct cltape_file *file,
                                               struct cltape_directive *directive)
{
    if (directive->test == CLTAPE_TEST_NONE)
        return (struct cltape_decision){.truth = CLTAPE_YES};

    struct cltape_tokens line = cltape_directive_tokens(macros->workspace, directive);
    struct cltape_decision decision;
    if (directive->test == CLTAPE_TEST_EXPRESSION) {
        decision = test_expression(macros, search, file, line);
    } else {
        decision = test_macro(line.count ? cltape_macros_find(macros, &line.items[0]) : NULL,
                              directive->test == CLTAPE_TEST_DEFINED);
    }
    if (decision.macro && has_shape_of_guard(file, directive) &&
        starts_by_defining(macros, directive, decision.macro))
        decision.on_guard = decision.macro->is_guard = true;
    return decision;
}

struct cltape_decision cltape_condition_passes_guard(struct cltape_macro *guard)
{
    struct cltape_decision decision = test_macro(guard, false);
    decision.on_guard = true;
    return decision;
}

void cltape_condition_assume(struct cltape_macros *macros, const struct cltape_decision *decision,
                             bool outcome)
{
    if (decision->macro)
        cltape_macros_narrow(macros, decision->macro,
                             outcome ? decision->if_true : decision->if_false);
}
