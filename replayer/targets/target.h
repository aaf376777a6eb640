/* A target as the user types it: settings, a driver and device selectors (docs/targets.md). */
#pragma once

#include "common/archive.h"
#include "common/cleaner.h"
#include "format/base/error.h"

#include <glib.h>

struct cltape_driver {
    char *name;    /* for messages: the name of its .icd file, or else of its library */
    char *library; /* an absolute path or a bare name; NULL if there is a problem */
    char *problem; /* why its .icd file names no library */
};

struct cltape_target {
    char *text;
    GPtrArray *settings;  /* "NAME=VALUE" */
    GPtrArray *selectors; /* as typed */
    GPtrArray *drivers;   /* struct cltape_driver, in an order that is the same on every run */
    char *cache;          /* its own folder for each trace's compiled kernels, or NULL */
    struct cltape_cleaner *cache_cleaner; /* if the target made that folder */
    bool shares_cache; /* all traces that run on it may use each other's kernels in `cache` */
    bool names_driver; /* otherwise the drivers are those that the loader would load */
};

/* A text that is NULL or "" means every device of every driver. It fails, with a message for the
 * user, if the text is malformed or names a driver that is not there. */
struct cltape_target *cltape_target_parse(const char *text, struct cltape_error *error);
void cltape_target_destroy(struct cltape_target *target);

/* Gives it an empty cache for compiled kernels, which lasts as long as it does. It is for one
 * trace and those that are made from it, which share their compiled kernels. */
bool cltape_target_isolate_cache(struct cltape_target *target, struct cltape_error *error);

/* These variables tell drivers where to keep compiled kernels. NULL ends the list. */
extern const char *const cltape_cache_variables[];

/* Points all those variables at one folder. A worker must call it before it has other threads. */
void cltape_cache_variables_set(const char *folder);

/* Returns the value that the target gives a variable, or NULL. */
const char *cltape_target_setting(const struct cltape_target *target, const char *name);

/* Appends a struct cltape_driver for each that the loader would load in this environment, without
 * loading any. A place that leads nowhere gives a driver with a `problem`. */
void cltape_drivers_add_installed(GPtrArray *drivers, char **environment);

/* Returns the text of a target with that driver library, and the settings that it needs to show a
 * device. Free it. */
char *cltape_library_target(const char *library);

/* Returns such a text for each driver on this system, also if OCL_ICD_VENDORS chooses others. It
 * has the name of the .icd file where that will do. Unref the array. */
GPtrArray *cltape_installed_targets(void);

void cltape_driver_destroy(void *driver);

/* Returns the sorted paths under `folder` that match a glob pattern, which may have braces. The
 * folder's name is taken literally. */
GPtrArray *cltape_list_matches(const char *folder, const char *pattern);

void cltape_driver_archive(struct cltape_archive *archive, void *member);

typedef struct cltape_target cltape_target;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_target, cltape_target_destroy)
