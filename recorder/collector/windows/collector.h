/* Threads of `cltape record` that write a trace for each process that greets them. */
#pragma once

#include "recorder/os/windows/pipe.h"
#include "recorder/record.h"

/* Returns false, with GetLastError set, if it cannot listen. */
bool cltape_collector_start(const struct cltape_record_request *request, const wchar_t *folder);

void cltape_collector_warn(const struct cltape_pipe_message *warning);

/* Whether the stand-in has started in any process. */
bool cltape_collector_has_met_stand_in(void);

/* Whether any recorded process still runs. */
bool cltape_collector_is_busy(void);

/* Ends all traces, also those of processes that still run. It passes on all reports only now, so
 * that they do not mix with the program's output. Returns whether any process was recorded. */
bool cltape_collector_finish(void);

/* Returns security attributes that let only the user open a file or pipe. They last as long as the
 * process. If the system refuses, it returns NULL, which stands for the folder's own rights. */
SECURITY_ATTRIBUTES *cltape_owner_only(void);
