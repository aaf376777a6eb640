/* A binary search over an ordered list of targets, some of which cannot be judged. */
#pragma once

#include "analysis/faults/classify.h"

struct cltape_candidate {
    const char *text;                    /* as typed */
    struct cltape_opened_target *opened; /* once it is needed */
    char *skipped;                       /* why, or NULL */
};

typedef struct cltape_search {
    struct cltape_session *session;
    struct cltape_candidate *candidates;
    size_t count;

    /* Indexes. Those between are skipped or untried. The good one may be the later. */
    size_t bounds[CLTAPE_ROLE_COUNT];
    bool has_bounds;                   /* the two are known to differ */
    bool changes_back;                 /* the last target is like the first again */
    unsigned probes;                   /* replays of the targets that were judged on the way */
    char reason[CLTAPE_SENTENCE_SIZE]; /* why there are none */
} cltape_search;

/* The list ends with NULL, and has at least two. */
struct cltape_search *cltape_search_create(struct cltape_session *session, char **targets);
void cltape_search_destroy(struct cltape_search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_search, cltape_search_destroy)

/* Moves the bounds inward to the outermost targets that are not skipped. False if two are not left,
 * or after an interruption. */
bool cltape_search_open_bounds(struct cltape_search *search);

struct cltape_pair cltape_search_pair(const struct cltape_search *search);
void cltape_search_skip(struct cltape_search *search, size_t index, const char *reason);

/* As cltape_classify_target. */
typedef enum cltape_target_class (*cltape_judge)(void *context, struct cltape_opened_target *opened,
                                                 char **reason);

/* For ends that do not differ: tries the targets between them in order, and makes the first that
 * does the bad bound. False if the session fails. */
bool cltape_search_scan(struct cltape_search *search, cltape_judge judge, void *context);

/* Until nothing untried is between the bounds. False if the session fails. */
bool cltape_search_narrow(struct cltape_search *search, cltape_judge judge, void *context);
