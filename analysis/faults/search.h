/* A binary search over an ordered list of targets, some of which cannot be judged. The caller says
 * how a target is judged. */
#pragma once

#include "analysis/faults/diff.h"

/* Says which side of a known difference a target is on. */
enum cltape_target_class {
    CLTAPE_LIKE_GOOD,
    CLTAPE_LIKE_BAD,
    CLTAPE_LIKE_NEITHER, /* it cannot get there, or fails in a third way */
    CLTAPE_NOT_JUDGED,   /* the session has failed */
};

struct cltape_candidate {
    const char *text;                       /* as typed */
    struct cltape_device_list *device_list; /* once it is needed */
    char *skipped;                          /* why it cannot be judged, or NULL */
};

typedef struct cltape_target_search {
    struct cltape_session *session;
    struct cltape_candidate *candidates;
    size_t count;

    /* The bounds are indexes into the candidates. Those between them are skipped or untried. The
     * good bound may be the later one. */
    size_t bounds[CLTAPE_ROLE_COUNT];
    bool has_bounds;                   /* the two are known to differ */
    bool changes_back;                 /* the last target is like the first again */
    unsigned probes;                   /* replays of the targets that were judged on the way */
    char reason[CLTAPE_SENTENCE_SIZE]; /* why there are no bounds */
} cltape_target_search;

/* `targets` has at least two entries and ends with NULL. */
struct cltape_target_search *cltape_target_search_create(struct cltape_session *session,
                                                         char **targets);
void cltape_target_search_destroy(struct cltape_target_search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_target_search, cltape_target_search_destroy)

/* Moves the bounds inward to the outermost targets that can be opened. Returns false if fewer than
 * two are left, or after an interruption. */
bool cltape_target_search_open_bounds(struct cltape_target_search *search);

struct cltape_pair cltape_target_search_pair(const struct cltape_target_search *search);
void cltape_target_search_skip(struct cltape_target_search *search, size_t index,
                               const char *reason);

/* Classifies a target. For LIKE_NEITHER it sets `*reason` to a sentence, which the caller frees. */
typedef enum cltape_target_class (*cltape_judge)(void *context,
                                                 struct cltape_device_list *device_list,
                                                 char **reason);

/* For ends that do not differ, this tries the targets between them in order and makes the first
 * that does differ the bad bound. Returns false if the session fails. */
bool cltape_target_search_scan(struct cltape_target_search *search, cltape_judge judge,
                               void *context);

/* Halves the range until no untried target is between the bounds. Returns false if the session
 * fails. */
bool cltape_target_search_narrow(struct cltape_target_search *search, cltape_judge judge,
                                 void *context);
