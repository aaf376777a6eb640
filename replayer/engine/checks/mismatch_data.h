/* What a replay differed in, kept for a report: an output's bytes, or a failed build's log. The
 * worker writes it to the options' nameless file, and each replaces the one before. */
#pragma once

#include "replayer/engine/checks/spans.h"

#include <stdio.h>

/* Before any of its differing bytes is replaced with the recorded one. */
void cltape_mismatch_data_output(const struct cltape_spans *start, struct cltape_site site);
void cltape_mismatch_data_log(const struct cltape_engine *engine, uint64_t call, const char *log);

typedef struct cltape_mismatch_data {
    struct cltape_mismatch_data_label {
        uint64_t call;
        uint64_t size; /* of the log, or of the expected bytes and of the actual ones */
        struct cltape_layout layout; /* in their object; zeroed for a log */
        struct cltape_memory memory; /* zeroed unless it is a mem object */
    } label;
    const uint8_t *bytes; /* the log; or the expected bytes, packed, and then the actual ones */
    GMappedFile *mapping;
} cltape_mismatch_data;

/* In the parent. NULL unless there is a sound one about this call. */
struct cltape_mismatch_data *cltape_mismatch_data_open(FILE *file, uint64_t call);
void cltape_mismatch_data_close(struct cltape_mismatch_data *mismatch_data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_mismatch_data, cltape_mismatch_data_close)

static inline bool cltape_mismatch_data_is_log(const struct cltape_mismatch_data *mismatch_data)
{
    return !mismatch_data->label.layout.rows;
}
