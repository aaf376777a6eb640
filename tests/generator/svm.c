/* Copies and fills of shared virtual memory, through interior pointers. */
#include "tests/generator/fill.h"
#include "tests/generator/memory.h"
#include "tests/generator/random.h"
#include "tests/generator/steps.h"

#include <string.h>

void step_copy_svm(void)
{
    struct memory *source = memory_pick(SVM | HOST, NULL);
    struct memory *target = memory_pick(source->kind == HOST ? SVM : SVM | HOST, source);
    if (!target)
        return;
    size_t size = random_between(1, MEMORY_SIZE);
    size_t from = random_between(0, MEMORY_SIZE - size);
    size_t to = random_between(0, MEMORY_SIZE - size);

    struct draft draft;
    draft_init(&draft, &source->usage, &target->usage);
    draft_maybe_block(&draft);
    CHECK(clEnqueueSVMMemcpy(QUEUE_OF(draft), draft.blocking, target->pointer + to,
                             source->pointer + from, size, EVENTS_OF(draft)));
    draft_commit(&draft);
    memcpy(target->model + to, source->model + from, size);
}

void step_fill_svm(void)
{
    struct memory *target = memory_pick(SVM, NULL);
    if (!target)
        return;
    struct fill fill = fill_plan(target->model, MEMORY_SIZE);
    struct draft draft;
    draft_init(&draft, NULL, &target->usage);
    CHECK(clEnqueueSVMMemFill(QUEUE_OF(draft), target->pointer + fill.offset, fill.pattern,
                              fill.pattern_size, fill.size, EVENTS_OF(draft)));
    explicit_bzero(&fill, sizeof(fill));
    draft_commit(&draft);
}
