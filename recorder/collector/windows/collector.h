/* Threads of `cltape record` that write a trace for each process that greets them. */
#pragma once

#include "recorder/os/windows/pipe.h"
#include "recorder/record.h"

/* False, with GetLastError, if it cannot listen. */
bool cltape_collector_start(const struct cltape_record_request *request, const wchar_t *folder);

void cltape_collector_warn(const struct cltape_pipe_message *warning);

/* Whether that has started in any process. */
bool cltape_collector_has_met_stand_in(void);

/* Whether any process that has greeted it still runs. */
bool cltape_collector_is_busy(void);

/* Ends the traces of such processes too, and only now passes on all reports, so that they do not
 * mix with the program's output. Gives whether any process greeted it. */
bool cltape_collector_finish(void);
