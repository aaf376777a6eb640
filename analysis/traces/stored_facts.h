/* The facts that a trace stores in its BUILD records, so that a replay needs no compiler. */
#pragma once

#include "format/trace/writer.h"
#include "replayer/inspection/inspection.h"

struct cltape_facts_to_store {
    struct cltape_inspection_jobs *jobs;
    GHashTable *by_record; /* the job with new facts, by the number of a BUILD record */
    uint64_t records;      /* that have been written */
};

/* What a trace stores afterwards. */
struct cltape_facts_coverage {
    unsigned programs;  /* that have facts */
    GPtrArray *lacking; /* a sentence for each that needs facts and has none; or NULL. Unref it. */
};

/* Inspects a trace. Release the result even if this fails. */
bool cltape_facts_to_store_find(struct cltape_facts_to_store *store, const char *trace,
                                const struct cltape_replay_options *options,
                                struct cltape_facts_coverage *coverage, struct cltape_error *error);
void cltape_facts_to_store_release(struct cltape_facts_to_store *store);

/* Takes each of the trace's BUILD records in turn, and writes it with its new facts. It returns
 * false, and writes nothing, if the record is to stay as it is. */
bool cltape_facts_to_store_write(struct cltape_facts_to_store *store,
                                 const struct cltape_record *build,
                                 struct cltape_trace_writer *writer);
