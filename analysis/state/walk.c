#include "analysis/state/walk.h"

struct cltape_walk *cltape_walk_open(const char *path, struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open(path, error);
    if (!reader || !cltape_reader_verify(reader, error)) {
        cltape_reader_close(reader);
        return NULL;
    }
    struct cltape_walk *walk = g_new0(struct cltape_walk, 1);
    walk->reader = reader;
    cltape_state_init(&walk->state);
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

bool cltape_walk_next(struct cltape_walk *walk, struct cltape_error *error)
{
    enum cltape_read_result result = cltape_reader_next(walk->reader, &walk->record, error);
    walk->failed = result == CLTAPE_READ_FAILED;
    if (result != CLTAPE_READ_RECORD)
        return false;
    cltape_state_follow(&walk->state, &walk->record);
    return true;
}
