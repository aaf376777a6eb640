/* A recorded program as one preprocessed text, with only what its launched kernels need, and what
 * clang has to say against such a text. */
#pragma once

#include "analysis/session.h"

typedef struct cltape_flat_source {
    GBytes *text;   /* NULL if there is none; the rest is then zeroed too */
    char *why_none; /* a clause, or NULL */
    char *given_options;
    char *options;         /* those of them that are not for the preprocessor */
    char **arguments;      /* that make clang compile it for the recorded device */
    const char *recursive; /* interned: a function that comes to call itself; or NULL */
    bool has_anchors;      /* the original names files by absolute paths */
} cltape_flat_source;

/* `trace` is the session's or a cut of it. Returns NULL if the session fails. */
struct cltape_flat_source *cltape_flat_source_create(struct cltape_session *session,
                                                     struct cltape_prescan *trace,
                                                     cltape_id program);
void cltape_flat_source_destroy(struct cltape_flat_source *flat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_flat_source, cltape_flat_source_destroy)

/* Returns the command that warns of code which is undefined, or not valid for every compiler. Of
 * the build's `options`, it takes the macros. Free it with g_strfreev. */
char **cltape_flat_source_warning_command(const struct cltape_flat_source *flat,
                                          const char *options);

/* Returns what that command says about a source, or NULL if it refuses it. Free it. */
char *cltape_source_warnings(const struct cltape_session *session, char **command, GBytes *source);
