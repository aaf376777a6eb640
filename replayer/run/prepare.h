/* All that is settled before a trace's first attempt on a target: the devices, and the programs
 * that come from elsewhere. */
#pragma once

#include "replayer/plan/device_map.h"
#include "replayer/run/run.h"

typedef struct cltape_production {
    struct cltape_job job;
    bool is_cast;                       /* otherwise the findings say why nothing can run */
    struct cltape_findings preparation; /* what was done beforehand */
    struct cltape_device_map *cast;
    char *rebuild_failure;
} cltape_production;

/* A failure is bad input. */
struct cltape_production *cltape_production_create(struct cltape_prescan *prescan,
                                                   struct cltape_device_list *device_list,
                                                   const struct cltape_replay_options *options,
                                                   struct cltape_error *error);
void cltape_production_destroy(struct cltape_production *production);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_production, cltape_production_destroy)
