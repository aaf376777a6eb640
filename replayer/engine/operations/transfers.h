/* Reads, writes and maps: where their bytes lie on the host's side, in the trace and here. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* The bytes of a transfer, in three layouts that have the same packed offsets. */
struct cltape_window {
    struct cltape_layout recorded, actual; /* host addresses */
    struct cltape_layout in_object;
    cltape_id object;
    bool is_read_only;
    bool awaits_second_output; /* its first OUTPUT was passed over */
};

struct cltape_transfers *cltape_transfers_create(void);

/* Keeps the call of a command by its ticket, which is how later records name the command. */
void cltape_transfers_note_site(struct cltape_transfers *transfers, const struct cltape_call *call);

/* Gives the call that has a ticket, or else the current one. */
struct cltape_site cltape_transfers_site(const struct cltape_engine *engine, uint64_t ticket);

/* Forgets the mappings of a mem object that is about to go. */
void cltape_transfers_forget_mappings(struct cltape_engine *engine, struct cltape_object *mem);

/* Waits for the commands that may still be reading host memory which is about to change. Programs
 * that reuse such memory too early often get away with it, but a replay gets there sooner. While a
 * user event is blocking, the change may be meant for the command, so nothing waits. */
void cltape_transfers_await_reads(struct cltape_engine *engine, const struct cltape_layout *layout);

/* Finds the bytes of the transfer with this ticket. It gives NULL if that is not pending. */
struct cltape_window *cltape_transfers_window(const struct cltape_engine *engine, uint64_t ticket);

/* Finds the bytes of a content record, and gives false if no memory here has them. A read is
 * forgotten once its OUTPUT has been located. */
bool cltape_transfers_locate(struct cltape_engine *engine, const struct cltape_record *record,
                             struct cltape_window *window);
