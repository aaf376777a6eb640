/* The command finds its other parts relative to itself, in the build tree and in any prefix. */
#pragma once

/* Resolves a path within the prefix that this cltape is installed in. Free the result. */
char *cltape_installed_path(const char *path);
