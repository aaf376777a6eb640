/* Explains the open elements of one surveyed result by how far they move in varied runs.
 * result/measurement.h has the overview. All versions of a result have its size. */
#pragma once

#include "replayer/compare/reordering.h"
#include "replayer/result/findings.h"

/* Each varied run is made twice, and only movement that both show counts. Otherwise a fault that
 * comes and goes would explain itself. */
struct cltape_twice {
    const uint8_t *bytes[2];
};

struct cltape_surveyed;

/* `entry` is a survey's, and must outlast the result. Returns NULL if a driver has damaged it. */
struct cltape_surveyed *cltape_surveyed_create(GBytes *entry);
void cltape_surveyed_destroy(struct cltape_surveyed *result);

size_t cltape_surveyed_size(const struct cltape_surveyed *result);

/* Whether the order of work-items may change the result. */
bool cltape_surveyed_has_free_order(const struct cltape_surveyed *result);

/* Sets the bytes that the result has with no variation, which must outlast it. `reordered` are
 * those of runs in other orders; there may be none. Call it once, and before the following. */
void cltape_surveyed_begin(struct cltape_surveyed *result, struct cltape_twice unvaried,
                           const uint8_t *const *reordered, size_t count);

/* Takes out of the errors what a correction changes, and so explains those that are then gone.
 * The corrected bytes, which must outlast the result, take the place of the unvaried ones. With
 * `of_expected`, the varied runs are made on the device that gave the expected bytes. */
void cltape_surveyed_correct(struct cltape_surveyed *result, struct cltape_twice corrected,
                             bool of_expected);

/* Whether some open element has moved far enough in one run for the explanation. */
bool cltape_surveyed_moves(const struct cltape_surveyed *result, const uint8_t *varied,
                           enum cltape_explanation explanation);

/* Gives the explanation to each open element that has moved far enough. Returns true if those are
 * so many that more runs promise to explain the rest. */
bool cltape_surveyed_explain(struct cltape_surveyed *result, struct cltape_twice varied,
                             enum cltape_explanation explanation);

/* Whether some element has the explanation. With `varied`, it must also have moved there. */
bool cltape_surveyed_shows(const struct cltape_surveyed *result,
                           enum cltape_explanation explanation, const uint8_t *varied);

bool cltape_surveyed_is_open(const struct cltape_surveyed *result);

/* Whether the open elements may only need more seeds: they are few beside the explained ones, or
 * have all jumped already. */
bool cltape_surveyed_is_nearly_explained(const struct cltape_surveyed *result);

/* Whether the varied sources compute something else than both the recording and the target. */
bool cltape_surveyed_is_astray(const struct cltape_surveyed *result);

/* Returns a cltape_explanation for each byte. Free it. */
uint8_t *cltape_surveyed_finish(const struct cltape_surveyed *result);

enum {
    CLTAPE_STEADIED_PARTS = 3
};

/* Under a free order, each run has other bytes than those that were measured, and none would
 * confirm another. This returns the survey's bytes, marks on those, and the expected bytes; or NULL
 * if there are none.
 */
GBytes *cltape_surveyed_steadied(const struct cltape_surveyed *result, const uint8_t *explanations);

/* Puts the marked bytes into those of a later run. */
void cltape_steady(GBytes *steadied, uint8_t *bytes);
