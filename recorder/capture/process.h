/* Describes the recorded process. */
#pragma once

void cltape_process_describe(void);
