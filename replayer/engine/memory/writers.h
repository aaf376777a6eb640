/* Who last wrote each byte. Bytes that nobody wrote hold whatever the driver found there, so they
 * cannot be compared. The others can be blamed on a kernel, and have a type to be compared as.
 *
 * A *storage* has the writers of a buffer, an image or an allocation, and is shared by sub-buffers
 * and images that are made from it. A *place* is some bytes of a storage, and its *packed* offsets
 * count those bytes in order, without the gaps between rows. A *view* is what a command that reads
 * a place finds there. Writers change when a command is enqueued, not when it runs.
 *
 * `in_order_queue` is always the id of a command's queue, or 0 unless that is in order. */
#pragma once

#include "common/extents.h"
#include "format/call/record.h"
#include "replayer/compare/piece.h"
#include "replayer/result/findings.h"

#include <glib.h>

/* The last use of a storage by a call that other threads' calls may have overtaken. */
struct cltape_last_use {
    uint64_t thread, in_order_queue, until_ns;
    uint64_t begin, end;
    bool writes;
};

struct cltape_storage {
    cltape_id owner; /* the object that it was made for; 0 for host memory */
    struct cltape_extents writers;
    GSList *watchers; /* the views of blocked commands */
    uint64_t writable_mappings;
    struct cltape_last_use last_use;
    struct cltape_site last_write; /* see cltape_reached_note_writes */
    bool is_unlike_recording;      /* in some bit, at its latest DEEP record */
};

struct cltape_place {
    struct cltape_storage *storage; /* NULL for bytes that are not tracked and count as written */
    uint64_t base;                  /* of the object in the storage */
    uint64_t row_size, row_pitch;   /* of an image with padded rows in a buffer, or 0 */
    struct cltape_layout layout;    /* in the object */
};

struct cltape_view {
    struct cltape_place place;
    struct cltape_extents writers;
    uint64_t in_order_queue;
    bool has_unwritten;
};

/* Gives where a packed offset lies in the storage. `*run` is shortened to what is contiguous. */
uint64_t cltape_place_locate(const struct cltape_place *place, uint64_t packed, uint64_t *run);

/* Finds the first unwritten bytes after `*unwritten`, in packed offsets. Begin with a zeroed one.
 * It gives false if there are none. */
bool cltape_place_next_unwritten(const struct cltape_place *place, struct cltape_span *unwritten);

/* Gives the writer at a packed offset, or NULL. `*run` is shortened to how far that stays so. */
const struct cltape_writer *cltape_place_writer(const struct cltape_place *place, uint64_t packed,
                                                uint64_t *run);

void cltape_place_write(const struct cltape_place *place, const struct cltape_writer *writer,
                        uint64_t in_order_queue);

/* Notes a write by a kernel. It may leave any byte as it was, so earlier types stay possible. With
 * `only_unwritten`, bytes that have a writer keep it. */
void cltape_place_may_write(const struct cltape_place *place, const struct cltape_writer *writer,
                            uint64_t in_order_queue, bool only_unwritten);

/* Gives each writer in the place the freedoms of this one as well. */
void cltape_place_add_freedoms(const struct cltape_place *place, const struct cltape_writer *writer,
                               uint64_t in_order_queue);

/* Notes that the place has got its recorded bytes, so that its writers have no freedoms left. */
void cltape_place_restore(const struct cltape_place *place);

/* Notes a copy. With `only_written`, unwritten bytes leave the destination as it is. */
void cltape_place_copy(const struct cltape_place *to, const struct cltape_view *from,
                       uint64_t in_order_queue, bool only_written);

struct cltape_view *cltape_view_create(const struct cltape_place *place, uint64_t in_order_queue);
void cltape_view_destroy(struct cltape_view *view);

/* Keeps the view of a blocked command up to date. Later commands may overtake that command, unless
 * they are in the same in-order queue, so the view takes in what they write. */
void cltape_view_watch(struct cltape_view *view);
