/* The checked code (model/programs/checked_code.h) of a trace's programs, and their lines. */
#pragma once

#include "analysis/check/result.h"
#include "analysis/session.h"
#include "model/programs/checked_code.h"
#include "replayer/inspection/jobs.h"

/* Builds with the same source and options share one. */
struct cltape_program_code {
    struct cltape_inspection_job *job;
    bool is_wanted, is_compiled;
    struct cltape_value checked; /* a NULL value until then, and if the job has `why_no_facts` */
};

struct cltape_code_table;

/* Returns NULL if the session fails. */
struct cltape_code_table *cltape_code_table_create(struct cltape_session *session);
void cltape_code_table_destroy(struct cltape_code_table *table);

/* Returns the code that a kernel has which was made by this call, or NULL. */
struct cltape_program_code *cltape_code_table_find(struct cltape_code_table *table,
                                                   cltape_id program, cltape_id device,
                                                   uint64_t call);

/* Gets all wanted code from the cache or the inspector. Returns false if the session fails. */
bool cltape_code_table_compile(struct cltape_code_table *table, struct cltape_session *session);

/* Returns the notes about a kernel, or a NULL value. */
const struct cltape_value *cltape_code_notes(const struct cltape_program_code *code,
                                             const char *kernel);

/* Turns a place in the code's debug information into one that the user knows. */
struct cltape_source_line cltape_code_line(const struct cltape_program_code *code, const char *file,
                                           uint64_t number);
