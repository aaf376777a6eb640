/* The extension functions that FAULTY_EXTRAS adds. */
#pragma once

/* Returns the function of that name, or NULL. */
void *extras_find(const char *name);
