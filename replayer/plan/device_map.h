/* Which device plays each recorded one, and under which quirk rules. */
#pragma once

#include "replayer/plan/plan.h"

typedef struct cltape_device_map {
    const struct cltape_prescan *prescan;
    const struct cltape_replay_options *options;
    GArray *pairings;        /* the fallback device's comes last */
    GArray *ids;             /* of the recorded devices */
    GPtrArray *stored_rules; /* the trace's own */
    struct cltape_arena arena;
} cltape_device_map;

struct cltape_device_map *cltape_device_map_create(const struct cltape_prescan *prescan,
                                                   const struct cltape_replay_options *options);
void cltape_device_map_destroy(struct cltape_device_map *cast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_device_map, cltape_device_map_destroy)

/* A failure means that the targets cannot run anything. */
bool cltape_device_map_choose(struct cltape_device_map *cast,
                              struct cltape_device_list *device_list, struct cltape_error *error);

/* Instead: one device plays them all. */
void cltape_device_map_confine(struct cltape_device_map *cast, struct cltape_device *device);

struct cltape_plan cltape_device_map_plan(const struct cltape_device_map *cast);

/* Whether a rule applies on one of the plan's devices. */
bool cltape_rule_is_in_force(const struct cltape_plan *plan, const struct cltape_rule *rule);
