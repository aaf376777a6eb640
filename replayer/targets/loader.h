/* Opens the ICD loader with chosen drivers alone. Only a worker may call what loads a driver. */
#pragma once

#include "replayer/targets/target.h"
#include "replayer/targets/worker.h"

/* Opens the loader with `drivers` (struct cltape_driver) alone. */
bool cltape_loader_open(const struct cltape_worker *worker, const GPtrArray *drivers,
                        union cltape_dispatch *dispatch, struct cltape_error *error);

/* Sets the environment so that any loader finds these drivers alone. */
bool cltape_loader_pin(const char *scratch, const GPtrArray *drivers, struct cltape_error *error);

/* Opens the loader, which loads no driver yet. Returns its path, or NULL. */
const char *cltape_loader_find(union cltape_dispatch *dispatch, struct cltape_error *error);

struct cltape_loaded_driver {
    const char *path;
    clIcdGetPlatformIDsKHR_fn get_platforms;
    bool is_no_driver; /* loading failed over the file itself, and not over what it depends on */
};

bool cltape_loader_load(const struct cltape_driver *driver, struct cltape_loaded_driver *loaded,
                        struct cltape_error *error);

/* These return at least one handle, or else NULL and an error. The platforms are asked of the
 * driver itself, since some loaders list other drivers whatever they are told. */
GPtrArray *cltape_loader_platforms(const union cltape_dispatch *dispatch,
                                   const struct cltape_loaded_driver *loaded,
                                   struct cltape_error *error);
GPtrArray *cltape_loader_devices(const union cltape_dispatch *dispatch, cl_platform_id platform,
                                 struct cltape_error *error);
