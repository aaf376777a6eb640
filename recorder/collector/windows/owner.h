/* What cltape creates is for the user alone. */
#pragma once

#include <windows.h>

/* Returns security attributes that let only the user open a file or pipe. They last as long as the
 * process. If the system refuses, it returns NULL, which stands for the folder's own rights. */
SECURITY_ATTRIBUTES *cltape_owner_only(void);
