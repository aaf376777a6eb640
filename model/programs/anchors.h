/* Moves a build's included files under another folder. An *anchor* is an offset in a source, a file
 * or the build options at which the recorder found an absolute include path. */
#pragma once

#include "format/call/record.h"

#include <glib.h>

/* While a text is changed, this stands at each of its anchors in the place of a folder. Such a text
 * is *marked*. */
#define CLTAPE_ANCHOR_MARK "/\001anchor\001"

/* Takes the marks out of a text, and returns its anchors as a record has them. */
struct cltape_value cltape_anchors_unmark(GString *text, struct cltape_arena *arena);

/* Returns a record's list of anchors as an array of uint64_t. Unref it. */
GArray *cltape_anchors_of(const struct cltape_value *list);

/* Inserts `folder` into `text` at each anchor. The anchors may be in any order. */
void cltape_anchors_insert(GString *text, const GArray *anchors, const char *folder);

/* Returns the text for the copy, under `folder`, of one of an INCLUDES record's files. Free it. */
GString *cltape_included_text(const struct cltape_value *files, size_t index, const char *folder);

/* Whether that text only includes another path to the same file. */
bool cltape_included_file_is_redirected(const struct cltape_value *files, size_t index);
