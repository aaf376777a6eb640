/* Programs: their sources, where their binaries came from, and how their builds went. */
#pragma once

#include "recorder/capture/core/call.h"

void cltape_programs_before_create(struct cltape_capture *capture);
void cltape_programs_after_create(struct cltape_capture *capture);
void cltape_programs_before_build(struct cltape_capture *capture);
void cltape_programs_after_build(struct cltape_capture *capture);
void cltape_programs_after_query(struct cltape_capture *capture);

/* Answers a refused call as a driver answers a binary that it cannot use. */
void cltape_programs_refuse(struct cltape_capture *capture);

/* Sends a BUILD record for each device that the program was built for. */
void cltape_programs_record_build(const union cltape_dispatch *driver, void *program, cltape_id id);

void cltape_programs_forget(void);
