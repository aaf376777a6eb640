/* Finds today's version of a trace's code in a tree of sources.
 *
 *     programs.c    finds the files that a program's text is made of, by kernels and likeness
 *     gaps.c        decides about the code between those files
 *     host_edits.c  fills in templates, and repeats the patches of rules
 *     headers.c     finds each included file by its path, and those that are newly included
 *     signatures.c  tells whether the trace's launches still fit the kernels
 *     sources.c     takes those steps, and words what was found
 *     rewriting.c   writes a trace that has the new code
 *
 * A replay takes the changes as an option, so that its limits and its witnesses still rest on the
 * recorded code. Commands that look into the code itself get a rewritten trace. */
#pragma once

#include "analysis/sources/tree.h"
#include "model/prescan/prescan.h"
#include "replayer/plan/source_changes.h"

/* Fails if nothing of the trace is in the tree, or if it is not clear which file is meant. */
struct cltape_source_changes *cltape_sources_match(struct cltape_source_tree *tree,
                                                   const struct cltape_prescan *prescan,
                                                   struct cltape_error *error);

/* Writes the trace again, with the same calls and results but the changed code. */
bool cltape_sources_rewrite(const struct cltape_source_changes *changes, const char *trace,
                            const char *path, struct cltape_error *error);
