/* Memory that the host and kernels both write with no call to say so: fine-grained SVM, and host
 * and shared USM. A copy of it shows what has changed. All of this needs the state lock. */
#pragma once

#include "recorder/capture/memory/pending.h"

struct cltape_watch;

/* NULL if memory ran out. */
struct cltape_watch *cltape_watch_create(cltape_id object, uint64_t address, uint64_t size);

/* Watches are counted. These and the next two accept NULL. */
struct cltape_watch *cltape_watch_keep(struct cltape_watch *watch);
void cltape_watch_let_go(struct cltape_watch *watch);

/* The memory has been freed. */
void cltape_watch_end(struct cltape_watch *watch);

/* The command reaches any of the memory: CLTAPE_TAKES or CLTAPE_MAY_FILL. */
void cltape_watch_use(struct cltape_capture *capture, struct cltape_watch *watch,
                      enum cltape_access access);

/* Sends what the host has written between a layout's first byte and its last. */
void cltape_watch_catch_up(struct cltape_watch *watch, const struct cltape_layout *layout);

/* If a kernel may be writing the memory, sends what has changed in it. */
void cltape_watch_check_contest(struct cltape_watch *watch);

/* These bytes have been sent as an OUTPUT, so they are not the host's doing. */
void cltape_watch_accept(struct cltape_watch *watch, const struct cltape_layout *layout,
                         const struct cltape_buffer *spans);

/* Whether this process has any. */
bool cltape_watches_exist(void);
