/* Which commands the program has put in order: by in-order queues, events, markers and barriers,
 * and by waiting, polling or a callback on the host.
 *
 * Each command has a vector clock, which tells what is complete before it starts. The clock has a
 * fixed number of entries, which queues and commands may have to share. That, and all else that is
 * in doubt, errs towards seeing an order: threads count as synchronised with each other, since a
 * trace does not show their locks.
 *
 * A command that waits for an unset user event may come after commands that are enqueued later. So
 * commands are reported once they are *ready*, which is after all that precede them. */
#pragma once

#include "model/state/state.h"

/* Names a command that has been reported. */
struct cltape_order_stamp {
    unsigned entry;
    uint32_t time;
};

struct cltape_command_order;
struct cltape_ordered_command;

/* It takes over the command's `data`. `command` is valid only during the call. */
typedef void (*cltape_ready_function)(void *context, const struct cltape_ordered_command *command,
                                      void *data);

/* `destroy` frees the data of commands that never become ready. */
struct cltape_command_order *cltape_command_order_create(cltape_ready_function ready, void *context,
                                                         GDestroyNotify destroy);
void cltape_command_order_destroy(struct cltape_command_order *order);

/* Takes every record, after the state has. `data` is NULL unless the record is the LEAVE of a call
 * that enqueued a command, and only commands with data are reported. */
void cltape_command_order_follow(struct cltape_command_order *order,
                                 const struct cltape_state *state,
                                 const struct cltape_record *record, void *data);

struct cltape_order_stamp cltape_command_stamp(const struct cltape_ordered_command *command);

/* Whether the stamp's command is complete before this one starts. */
bool cltape_command_follows(const struct cltape_ordered_command *command,
                            struct cltape_order_stamp earlier);
