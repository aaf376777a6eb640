/* The extension functions that FAULTY_EXTRAS adds. */
#pragma once

/* The function of that name, or NULL. */
void *extras_find(const char *name);
