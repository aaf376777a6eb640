/* Gives each build the files that it included, in a copy of the recorded folders under the worker's
 * scratch folder. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Inserts the copy's path at each anchor, which are 64-bit offsets in any order. It gives false if
 * it has refused the call. */
bool cltape_includes_move(struct cltape_engine *engine, GString *text, const GArray *anchors);

/* Returns a marked text with that path at each mark, or NULL if it has refused the call. */
GString *cltape_includes_move_marked(struct cltape_engine *engine, const char *marked);

/* Lays out a build's files and no others, goes to its working directory, and moves the paths in its
 * options. It gives false if it has refused the call. */
bool cltape_includes_enter(struct cltape_engine *engine, const struct cltape_call *build,
                           GString *options);

/* Goes back to the worker's own directory. */
void cltape_includes_leave(struct cltape_engine *engine);

/* Gives a compiler's log with the paths as they were when recorded. Free it. */
char *cltape_includes_restore_paths(const struct cltape_engine *engine, const char *log);
