/* Lists a target's devices. The parent never loads a driver: it starts a probe (probe.h) for each,
 * so that a driver which crashes or hangs spoils no other. */
#pragma once

#include "format/call/info.h"
#include "replayer/targets/target.h"

/* A fair time limit for each step of a driver's start-up. */
#define CLTAPE_DEVICE_LIST_SECONDS 15.0

struct cltape_device {
    unsigned number; /* from 0, whatever the selectors and the depth of the list */
    const struct cltape_driver *driver;
    const char *library; /* the file that the driver was loaded from */
    uint64_t build;      /* changes with any part of the driver; see cltape_driver_hash */
    unsigned platform_index, device_index;          /* within the driver, and within the platform */
    struct cltape_value platform_info, device_info; /* for cltape_info_text and its kin */
    bool is_selected;                               /* the target's selectors allow it */
    bool is_tried;                                  /* a context has been tried on it */
    bool is_broken;                                 /* that failed, and `skipped` says how */
    struct cltape_value libraries; /* the paths of all that are loaded once it has a context */
    uint64_t context_build;        /* like `build`, for the libraries that only a context loads */
    bool is_tried_in_sandbox, is_hindered; /* see cltape_sandbox_hinders */
};

typedef struct cltape_device_list {
    unsigned serial; /* no other list of this process has it, even after this one is gone */
    const struct cltape_target *target;
    struct cltape_target *own_target; /* the same, if cltape_device_list_open made it */
    double seconds;                   /* for each step of a driver's start-up */
    GPtrArray *devices;               /* struct cltape_device, by number */
    GPtrArray *skipped; /* lines for the user: "mesa.icd: platform Clover has no device" */
    struct cltape_arena arena;
    struct cltape_driver_listing *listings; /* one for each driver, until the list is finished */
    GPtrArray *ending_probes; /* workers that have answered, and that nobody has waited for */
} cltape_device_list;

enum cltape_device_list_depth {
    CLTAPE_DEVICE_LIST_QUICK,    /* contexts can wait until devices are chosen */
    CLTAPE_DEVICE_LIST_THOROUGH, /* a context is tried on every device */
};

/* Fails if the target names a library that is no driver, or a device that is not there. Otherwise a
 * list without a usable device is no failure. The target must outlive the list. */
struct cltape_device_list *cltape_device_list_create(const struct cltape_target *target,
                                                     enum cltape_device_list_depth depth,
                                                     double seconds, struct cltape_error *error);

/* Parses a target and makes a quick list that owns it. With `has_own_cache`, the target gets an
 * empty kernel cache. Returns NULL if the text is empty or names no device. */
struct cltape_device_list *cltape_device_list_open(const char *text, bool has_own_cache,
                                                   struct cltape_error *error);

/* These make the list in two steps, between which the caller can work while the drivers start. */
struct cltape_device_list *cltape_device_list_begin(const struct cltape_target *target,
                                                    enum cltape_device_list_depth depth,
                                                    double seconds, struct cltape_error *error);
bool cltape_device_list_finish(struct cltape_device_list *device_list, struct cltape_error *error);

void cltape_device_list_destroy(struct cltape_device_list *device_list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_device_list, cltape_device_list_destroy)

/* Tries a context on the device, unless that has been done. It fails only if no worker can be
 * started. */
bool cltape_device_list_try(struct cltape_device_list *device_list, struct cltape_device *device,
                            struct cltape_error *error);

/* Returns the devices and what was skipped, as indented lines to follow a message. Free it. */
char *cltape_device_list_describe(const struct cltape_device_list *device_list);

/* Sets `is_selected` on each device that has one of the selectors' numbers, one of their types and
 * all of their names. Returns false if none has. */
bool cltape_selectors_apply(const GPtrArray *selectors, const GPtrArray *devices);

void cltape_device_archive(struct cltape_archive *archive, void *member);

/* Returns "device (platform version)". Free it. */
char *cltape_device_title(const struct cltape_value *device_info,
                          const struct cltape_value *platform_info);

static inline bool cltape_device_is_usable(const struct cltape_device *device)
{
    return device->is_selected && !device->is_broken;
}

static inline bool cltape_device_is_cpu(const struct cltape_device *device)
{
    return cltape_info_number(&device->device_info, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
}
