/* Which device plays each recorded one, and under which quirk rules. */
#pragma once

#include "replayer/engine/playback.h"

typedef struct cltape_cast {
    const struct cltape_outline *outline;
    const struct cltape_replay_options *options;
    GArray *pairings;        /* the fallback device's comes last */
    GArray *ids;             /* of the recorded devices */
    GPtrArray *stored_rules; /* the trace's own */
    struct cltape_arena arena;
} cltape_cast;

struct cltape_cast *cltape_cast_create(const struct cltape_outline *outline,
                                       const struct cltape_replay_options *options);
void cltape_cast_destroy(struct cltape_cast *cast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_cast, cltape_cast_destroy)

/* A failure means that the targets cannot run anything. */
bool cltape_cast_choose(struct cltape_cast *cast, struct cltape_survey *survey,
                        struct cltape_error *error);

/* Instead: one device plays them all. */
void cltape_cast_confine(struct cltape_cast *cast, struct cltape_device *device);

struct cltape_playback cltape_cast_playback(const struct cltape_cast *cast);

/* Whether a rule applies on one of the playback's devices. */
bool cltape_rule_is_in_force(const struct cltape_playback *playback,
                             const struct cltape_rule *rule);
