/* Maps and unmaps, of mem objects and of SVM. A map is an OUTPUT, and its unmap an INPUT. */
#pragma once

#include "recorder/capture/core/call.h"

void cltape_mappings_after_map(struct cltape_capture *capture);
void cltape_mappings_after_unmap(struct cltape_capture *capture);

/* These need the state lock. */
void cltape_mappings_map(struct cltape_capture *capture);
void cltape_mappings_unmap(struct cltape_capture *capture);
bool cltape_mappings_hold(const struct cltape_layout *layout);
void cltape_mappings_forget(void);
