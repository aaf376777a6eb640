/* Tells whether an object's bytes have changed since its last DEEP record, and whether a command
 * may be changing them now.
 *
 * An object's *version* rises with each command that may write its storage, which it shares with
 * its sub-buffers and their images. The id 0 stands for all objects. All of these need the state
 * lock. */
#pragma once

#include "recorder/capture/core/call.h"

struct cltape_object_version {
    uint64_t number;
    bool is_settled; /* it is not mapped, and each command that writes it precedes the call's */
    bool is_written; /* some command has written it, or it was made with contents */
    bool is_kept;    /* this version has a DEEP record */
};

/* Call this for each new mem object. */
void cltape_versions_add(cltape_id object, cltape_id parent, bool has_contents);

/* Notes that the call's command may write an object, or that a mapping of it begins or ends. */
void cltape_versions_write(struct cltape_capture *capture, cltape_id object);
void cltape_versions_map(cltape_id object, int change);

/* Call this before cltape_versions_write for the same command. */
struct cltape_object_version cltape_version_before(struct cltape_capture *capture,
                                                   cltape_id object);

uint64_t cltape_version_number(cltape_id object);

/* Notes that a version has got its DEEP record. */
void cltape_version_keep(cltape_id object, uint64_t number);

void cltape_versions_forget(void);
