#include "recorder/includes/variants.h"

enum {
    MAX_VARIANTS = 1024,
    CHOICES_PER_STEP = 16
};

bool cltape_variants_next(struct cltape_variants *variants)
{
    if (variants->count++ == 0)
        return true;
    struct cltape_choice *choices = CLTAPE_ITEMS(&variants->choices, struct cltape_choice);
    for (size_t i = CLTAPE_ITEM_COUNT(&variants->choices, struct cltape_choice); i-- > 0;) {
        if (++choices[i].candidate < choices[i].macro->candidates.count) {
            variants->choices.size = (i + 1) * sizeof *choices;
            variants->truncated = variants->count > MAX_VARIANTS;
            return !variants->truncated;
        }
    }
    return false;
}

struct cltape_definition *cltape_variants_choose(struct cltape_workspace *workspace,
                                                 struct cltape_variants *variants,
                                                 struct cltape_macro *macro)
{
    size_t count = CLTAPE_ITEM_COUNT(&variants->choices, struct cltape_choice);
    if (macro->candidates.count > 1 &&
        cltape_workspace_spend(workspace, count / CHOICES_PER_STEP)) {
        struct cltape_choice *choices = CLTAPE_ITEMS(&variants->choices, struct cltape_choice);
        for (size_t i = 0; i < count; i++) {
            if (choices[i].macro == macro)
                return macro->candidates.items[choices[i].candidate];
        }
        struct cltape_choice first = {macro, 0};
        cltape_workspace_append(workspace, &variants->choices, &first, sizeof first);
    }
    return macro->candidates.items[0];
}

const struct cltape_choice *cltape_variants_only_choice(const struct cltape_variants *variants)
{
    bool single = CLTAPE_ITEM_COUNT(&variants->choices, struct cltape_choice) == 1;
    return single ? CLTAPE_ITEMS(&variants->choices, struct cltape_choice) : NULL;
}

void cltape_variants_release(struct cltape_variants *variants)
{
    cltape_buffer_release(&variants->choices);
}
