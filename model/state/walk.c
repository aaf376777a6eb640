#include "model/state/walk.h"

struct cltape_walk *cltape_walk_open(const char *path, unsigned trackers,
                                     struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open(path, error);
    if (!reader || !cltape_reader_verify(reader, error)) {
        cltape_reader_close(reader);
        return NULL;
    }
    struct cltape_walk *walk = g_new0(struct cltape_walk, 1);
    walk->reader = reader;
    cltape_state_init(&walk->state, trackers);
    walk->state.is_cut_short = !cltape_reader_facts(reader)->complete;
    return walk;
}

void cltape_walk_close(struct cltape_walk *walk)
{
    if (!walk)
        return;
    cltape_state_release(&walk->state);
    cltape_reader_close(walk->reader);
    g_free(walk);
}

void cltape_walk_skim(struct cltape_walk *walk, uint64_t until_call)
{
    cltape_reader_skim(walk->reader, until_call);
    walk->skims = true;
}

static void take_kernel(void *state, const struct cltape_record *record)
{
    cltape_state_follow(state, record);
}

bool cltape_walk_recall_kernel(struct cltape_walk *walk, struct cltape_error *error)
{
    const struct cltape_call *call = walk->record.call;
    const struct cltape_value *made = CLTAPE_ARG(call, kernels);
    cltape_id kernel =
        cltape_value_length(made) ? made->items[0].number : CLTAPE_ARG_ID(call, kernel);
    if (walk->skims && kernel && !cltape_state_kernel_name(&walk->state, kernel))
        walk->failed |=
            !cltape_reader_recall_kernel(walk->reader, kernel, take_kernel, &walk->state, error);
    return !walk->failed;
}

bool cltape_walk_next(struct cltape_walk *walk, struct cltape_error *error)
{
    if (walk->failed)
        return false;
    enum cltape_read_result result = cltape_reader_next(walk->reader, &walk->record, error);
    walk->failed = result == CLTAPE_READ_FAILED;
    if (result != CLTAPE_READ_RECORD)
        return false;
    cltape_state_follow(&walk->state, &walk->record);
    return true;
}
