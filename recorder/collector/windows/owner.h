/* What cltape creates is for the user alone. */
#pragma once

#include <windows.h>

/* They last as long as the process. NULL, for the folder's own rights, if the system refuses. */
SECURITY_ATTRIBUTES *cltape_owner_only(void);
