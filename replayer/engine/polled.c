#include "replayer/engine/polled.h"

#include "replayer/engine/checks/contents.h"
#include "replayer/engine/checks/spans.h"

#include <string.h>

static bool is_as_recorded(struct cltape_spans walk)
{
    uint8_t expected[CLTAPE_PIECE_SIZE];
    if (CLTAPE_FIELD(walk.record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_HASHED)
        return false;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (!cltape_spans_load(&walk, expected, piece.size) ||
            memcmp(expected, piece.actual, piece.size) != 0)
            return false;
    return true;
}

/* If this driver gives the bytes of the poll, they had arrived, and the later ones were the
 * program's. */
static bool bears_out_poll(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_record as_input = *record; /* whose walk does not ask who wrote the bytes */
    as_input.type = CLTAPE_RECORD_INPUT;
    struct cltape_spans walk = {.engine = engine, .record = &as_input};
    return cltape_transfers_locate(engine, &as_input, &walk.window) && is_as_recorded(walk);
}

static void check_with_doubt(struct cltape_engine *engine, const struct cltape_record *record)
{
    static char doubt[] = "the bytes changed after the program had polled for them, and either the "
                          "driver or another thread may have done that";
    engine->why_inconclusive = engine->why_inconclusive ? engine->why_inconclusive : doubt;
    cltape_contents_check(engine, record);
    engine->why_inconclusive = engine->why_inconclusive == doubt ? NULL : engine->why_inconclusive;
}

void cltape_polled_check(struct cltape_engine *engine, const struct cltape_record *record)
{
    uint64_t second = cltape_lifetimes_second_output(&engine->plan->prescan->lifetimes, record),
             ticket = CLTAPE_FIELD(record, CONTENT_TICKET)->number;
    bool is_second = CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_SETTLES;
    if (!(second & CLTAPE_CONTENT_UNCONFIRMED)) {
        if (!second || is_second)
            cltape_contents_check(engine, record);
    } else if (is_second) {
        if (cltape_transfers_awaits_second_output(engine, ticket))
            check_with_doubt(engine, record);
    } else if (bears_out_poll(engine, record)) {
        cltape_contents_check(engine, record);
    } else {
        cltape_transfers_await_second_output(engine, ticket);
    }
}
