/* Copies structures, with all that they point to, to another process of the same executable.
 *
 * One function describes a structure for both directions. The structure's own bytes are copied as
 * they are, so the function names only the members that point elsewhere:
 *
 *     static void archive_driver(struct cltape_archive *archive, void *member)
 *     {
 *         struct cltape_driver *driver = cltape_archive_object(archive, member, sizeof *driver);
 *         if (driver)
 *             cltape_archive_text(archive, &driver->name);
 *     }
 *
 * Each function below takes the address of such a member, which may hold NULL. Writing changes
 * nothing. Reading replaces the other process's pointer with one to a copy, which is never freed.
 * What several members point to is copied once, and stays shared. */
#pragma once

#include "format/call/value.h"

#include <glib.h>

struct cltape_archive {
    GByteArray *output;         /* NULL while reading */
    struct cltape_cursor input; /* it is trusted: only cltape has written it */
    GHashTable *copies;         /* from each of the writer's pointers to the reader's */
    GArray *descriptors;        /* that the reader must inherit, as ints */
    struct cltape_arena arena;
};

typedef void (*cltape_archiver)(struct cltape_archive *archive, void *member);

/* Writes what `pointer` points to, as `archiver` describes it. Release the archive afterwards. */
struct cltape_archive cltape_archive_write(cltape_archiver archiver, const void *pointer);
void cltape_archive_release(struct cltape_archive *archive);

/* Gives the copy of what was written with the same archiver. */
void *cltape_archive_read(cltape_archiver archiver, const void *bytes, size_t size);

static inline bool cltape_archive_is_reading(const struct cltape_archive *archive)
{
    return !archive->output;
}

/* Copies bytes that are not part of any structure, such as a count. */
void cltape_archive_bytes(struct cltape_archive *archive, void *bytes, size_t size);

/* Copies the `size` bytes that a member points to. It returns them the first time that they are
 * met, so that the caller can go on with their members, and otherwise NULL. */
void *cltape_archive_object(struct cltape_archive *archive, void *member, size_t size);

void cltape_archive_text(struct cltape_archive *archive, void *member);    /* char * */
void cltape_archive_name(struct cltape_archive *archive, void *member);    /* an interned char * */
void cltape_archive_strv(struct cltape_archive *archive, void *member);    /* char ** */
void cltape_archive_gstring(struct cltape_archive *archive, void *member); /* GString * */
void cltape_archive_gbytes(struct cltape_archive *archive, void *member);  /* GBytes * */

/* The member is a struct cltape_value, and not a pointer to one. */
void cltape_archive_value(struct cltape_archive *archive, void *member);

/* The member points to a function or a constant in the executable, such as a cltape_function. */
void cltape_archive_static(struct cltape_archive *archive, void *member);

/* The member is a file descriptor, which keeps its number. One below 3 stands for none. */
void cltape_archive_descriptor(struct cltape_archive *archive, void *member);

/* These copy a GArray, a GPtrArray, and a GHashTable whose keys are numbers. Unless `each` is NULL,
 * it gets the address of every element or value. */
void cltape_archive_array(struct cltape_archive *archive, void *member, cltape_archiver each);
void cltape_archive_pointers(struct cltape_archive *archive, void *member, cltape_archiver each);
void cltape_archive_table(struct cltape_archive *archive, void *member, cltape_archiver each);
