/* Copies of recorded folders and files. An *include root* is the folder that stands for "/". Only
 * folders and plain files are ever made in it, so no link leads out.
 *
 * Each function that makes something returns a path, which the caller frees, or NULL with errno
 * set. */
#pragma once

#include <glib.h>

/* Links let a recorded path climb higher than it descended, so the root lies some folders down. */
#define CLTAPE_INCLUDE_ROOT "files/8/7/6/5/4/3/2/1"

/* Embedded headers lie in this folder of the root. */
#define CLTAPE_EMBEDDED_HEADERS "/embedded-headers/"

/* Makes CLTAPE_INCLUDE_ROOT within a private folder. */
char *cltape_include_root_create(const char *folder);

/* Makes every folder that a recorded path passes through. The result has no "..". */
char *cltape_include_root_add_folder(const char *root, const char *recorded);

char *cltape_include_root_add_file(const char *root, const char *recorded, const GString *text);

/* Returns the end of a compiler's path, which names the file as the program knows it. */
const char *cltape_include_root_strip(const char *path);
