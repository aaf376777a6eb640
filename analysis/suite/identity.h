/* What the result of a case depends on. `--resume` goes by a case's key, and `merge` by its origin.
 */
#pragma once

#include "analysis/suite/suite.h"

/* Sets the suite's origins, and the key and the origin of each of its cases. */
void cltape_suite_identify(struct cltape_suite *suite);
