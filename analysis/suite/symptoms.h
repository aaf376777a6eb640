/* A symptom is one line that says how and where a case falls short of a full match. It leaves out
 * what changes from run to run, so that an expectation can name it. Its parts stand between
 * slashes, from the general to the particular:
 *
 *     wrong data / kernel blur / call 19 clEnqueueReadBuffer / 1 of 64 elements from offset 0
 *
 * A case's symptoms are kept as one text, in which each ends with a newline. */
#pragma once

#include "replayer/run/replay.h"

/* The symptom of a case that was ended from outside, so that no place is known. */
#define CLTAPE_SYMPTOM_TIME_LIMIT "the time limit is reached\n"

/* The number of parts of a symptom that count. */
enum cltape_symptom_detail {
    CLTAPE_SYMPTOM_TO_ORIGIN = 2, /* what went wrong, and in which kernel or function */
    CLTAPE_SYMPTOM_TO_CALL,
    CLTAPE_SYMPTOM_WHOLE,
};

/* Returns the symptoms of a replay, or "" if a whole trace matched and its kernels' results were
 * checked. Free the text. */
char *cltape_symptoms_list(const struct cltape_replay *replay);

/* Returns what a match did not compare, as lines for people, or "" for any other verdict. Free
 * it. */
char *cltape_left_out_list(const struct cltape_replay *replay);

/* Appends to `list` each of the symptoms that it lacks, shortened to that detail. */
void cltape_symptoms_add(GString *list, const char *symptoms, enum cltape_symptom_detail detail);

/* Tells whether the first symptom is a failed call or build. If so, it sets the names of the error
 * and of the function, which the caller frees. */
bool cltape_symptoms_find_error(const char *symptoms, char **error, char **function);

/* Tells whether the patterns, which are also one on each line, name the symptoms of a case with
 * this verdict. A pattern names a symptom in which its words follow each other; `*` and `?` are
 * wildcards. */
bool cltape_symptoms_are_named(const char *symptoms, enum cltape_verdict verdict,
                               const char *patterns);
