/* The *opening* of a trace that begins in the middle of a run: calls that make the objects which
 * the program had at that moment, the *cut*, and give them their arguments and contents.
 *
 * An opening follows the records before the cut. It keeps the calls that made and last changed each
 * object, and forgets them once the object is gone, so its size follows the live objects. A
 * command survives the cut only if it waits for a user event there, and is then enqueued again.
 * Memory gets its contents from a snapshot, another command's event becomes that of a marker, and a
 * map that is still open, or a semaphore's signal, is made again.
 *
 * So a cut must fall where no call is open. Any command that waits must be in an in-order queue,
 * and pass cltape_function_may_span_cut.
 *
 * The state that these functions take needs CLTAPE_TRACK_TRANSFERS, and has the record applied. */
#pragma once

#include "model/composing/composer.h"
#include "model/state/state.h"

typedef struct cltape_opening cltape_opening;

struct cltape_opening *cltape_opening_create(void);
void cltape_opening_destroy(struct cltape_opening *opening);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_opening, cltape_opening_destroy)

/* Call the first for each record before the cut, and then the second. */
void cltape_opening_follow(struct cltape_opening *opening, const struct cltape_state *state,
                           const struct cltape_record *record);
void cltape_opening_cut(struct cltape_opening *opening, const struct cltape_state *state);

/* After the cut, these say what the opening must have: all that any later call could use, what one
 * later call uses, or one object. */
void cltape_opening_need_all(struct cltape_opening *opening);
void cltape_opening_need_for(struct cltape_opening *opening, const struct cltape_state *state,
                             const struct cltape_call *call);
void cltape_opening_need(struct cltape_opening *opening, cltape_id id);

/* Adds the tickets of the commands that survive the cut to a set. */
void cltape_opening_list_tickets(const struct cltape_opening *opening, GHashTable *tickets);

/* Whether an object was there at the cut, and is not needed. */
bool cltape_opening_omits(const struct cltape_opening *opening, cltape_id id);

/* Returns the ids of the needed objects that a snapshot should have. Unref the array. */
GArray *cltape_opening_list_memory(const struct cltape_opening *opening);

/* Whether a record holds for the whole trace, wherever it stands. */
bool cltape_record_is_general(const struct cltape_record *record);

/* Writes the needed calls, and then a NOTE of the cut that begins with `reason`.
 *
 * `snapshot` maps an id to a cltape_value with the contents. An object that it lacks stays
 * unwritten. A NULL value says that the object's state is unknown, which gives a NOTE of doubt. */
void cltape_opening_write(const struct cltape_opening *opening, GHashTable *snapshot,
                          const char *reason, struct cltape_composer *composer);
