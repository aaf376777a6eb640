#include "replayer/targets/device_list.h"

#include "replayer/targets/environment.h"
#include "replayer/targets/hashes.h"
#include "replayer/targets/probe.h"

#include <string.h>

enum {
    MOST_FAULTS = 16 /* of one driver, before it is given up */
};

/* The listing of one driver's devices. It takes one probe, and another after each that dies. */
struct cltape_driver_listing {
    struct cltape_device_list *device_list;
    struct cltape_probe probe;
    struct cltape_worker *worker;
    struct cltape_device *device; /* the one last reported, or the one that is being tried */
    unsigned faults;
    bool is_no_driver;
};

static const char *const step_names[CLTAPE_PROBE_STEP_COUNT] = {
    [CLTAPE_PROBE_INITIALISING] = "initialising",
    [CLTAPE_PROBE_LISTING] = "listing devices",
    [CLTAPE_PROBE_QUERYING] = "describing a device",
    [CLTAPE_PROBE_MAKING_CONTEXT] = "making a context",
};

static void skip(const struct cltape_driver_listing *listing, const char *reason)
{
    g_ptr_array_add(listing->device_list->skipped,
                    g_strdup_printf("%s: %s", listing->probe.driver->name, reason));
}

static void skip_device(const struct cltape_driver_listing *listing, const char *problem)
{
    struct cltape_device *device = listing->device;
    const char *name = cltape_info_text(&device->device_info, CL_DEVICE_NAME);
    g_autofree char *reason = g_strdup_printf("device %u (%s) %s", device->number, name, problem);
    device->is_tried = device->is_broken = true;
    skip(listing, reason);
}

static void add_device(struct cltape_driver_listing *listing, const struct cltape_value *message)
{
    const struct cltape_value *details = cltape_value_item(message, 3);
    const char *library = cltape_value_text(cltape_value_item(details, 0));
    listing->device = g_new(struct cltape_device, 1);
    *listing->device = (struct cltape_device){
        .number = listing->device_list->devices->len,
        .driver = listing->probe.driver,
        .library = library,
        .platform_index = (unsigned)cltape_value_item(message, 1)->number,
        .device_index = (unsigned)cltape_value_item(message, 2)->number,
        .platform_info =
            cltape_info_add_target(&listing->device_list->arena, cltape_value_item(details, 1),
                                   listing->device_list->target),
        .device_info = *cltape_value_item(details, 2),
        .libraries = *cltape_value_item(details, 3),
        .build = cltape_driver_hash(library, cltape_value_item(details, 3),
                                    listing->device_list->target),
    };
    g_ptr_array_add(listing->device_list->devices, listing->device);
}

static void note_context(const struct cltape_driver_listing *listing, cl_int status)
{
    g_autofree char *problem =
        g_strconcat("cannot make a context: ", cltape_status_label(status).text, NULL);
    listing->device->is_tried = true;
    if (status != CL_SUCCESS)
        skip_device(listing, problem);
}

static void note_libraries(struct cltape_device *device, const struct cltape_value *libraries)
{
    device->context_build += cltape_added_libraries_hash(&device->libraries, libraries);
    device->libraries = *libraries;
}

static void take_message(struct cltape_driver_listing *listing, const struct cltape_value *message)
{
    uint64_t kind = cltape_value_item(message, 0)->number;
    const struct cltape_value *details = cltape_value_item(message, 3);
    listing->is_no_driver |= kind == CLTAPE_PROBE_SAYS_NO_DRIVER;
    if (kind == CLTAPE_PROBE_SAYS_NO_DRIVER || kind == CLTAPE_PROBE_SAYS_SKIPPED)
        skip(listing, cltape_value_text(details));
    else if (kind == CLTAPE_PROBE_SAYS_DEVICE && !listing->probe.stops_after_first)
        add_device(listing, message);
    else if (kind == CLTAPE_PROBE_SAYS_CONTEXT && listing->device)
        note_context(listing, (cl_int)details->number);
    else if (kind == CLTAPE_PROBE_SAYS_LIBRARIES && listing->device)
        note_libraries(listing->device, details);
}

/* Blames the step in which the probe died. Returns true if another can go on after that step. */
static bool take_fault(struct cltape_driver_listing *listing,
                       const struct cltape_probe_report *report, struct cltape_worker_exit end)
{
    enum cltape_probe_step step =
        report->step < CLTAPE_PROBE_STEP_COUNT ? report->step : CLTAPE_PROBE_INITIALISING;
    g_autofree char *problem =
        g_strdup_printf("%s while %s", cltape_worker_exit_label(end).text, step_names[step]);
    bool blames_device = step == CLTAPE_PROBE_MAKING_CONTEXT || listing->probe.stops_after_first;
    if (blames_device && listing->device)
        skip_device(listing, problem);
    else
        skip(listing, problem);

    struct cltape_probe_place at = report->place;
    if (step == CLTAPE_PROBE_LISTING)
        listing->probe.first = (struct cltape_probe_place){at.platform + 1, 0};
    else
        listing->probe.first = (struct cltape_probe_place){at.platform, at.device + 1};
    return report->has_more && ++listing->faults < MOST_FAULTS;
}

static bool start(struct cltape_driver_listing *listing, struct cltape_error *error)
{
    listing->worker = cltape_probe_start(&listing->probe, listing->device_list->target, error);
    return listing->worker != NULL;
}

/* A card may admit one process at a time, so a probe must be gone before the next worker starts. */
static bool has_context_on_card(const struct cltape_device_list *device_list)
{
    for (guint i = 0; i < device_list->devices->len; i++) {
        const struct cltape_device *device = device_list->devices->pdata[i];
        if (device->is_tried && !cltape_device_is_cpu(device))
            return true;
    }
    return false;
}

/* Waits for the probe and reads its report. Returns true if another must go on where it died. */
static bool collect(struct cltape_driver_listing *listing)
{
    g_autoptr(cltape_worker) worker = g_steal_pointer(&listing->worker);
    bool has_finished = cltape_worker_await_body(worker);
    const struct cltape_probe_report *report = cltape_worker_shared(worker);
    struct cltape_cursor messages = {report->messages,
                                     report->messages + MIN(report->size, sizeof report->messages)};
    struct cltape_value message;
    while (cltape_value_decode(&messages, &listing->device_list->arena, &message))
        take_message(listing, &message);
    if (has_finished && !has_context_on_card(listing->device_list)) {
        g_ptr_array_add(listing->device_list->ending_probes, g_steal_pointer(&worker));
        return false;
    }
    struct cltape_worker_exit end = cltape_worker_wait(worker);
    return end.ending != CLTAPE_WORKER_FINISHED && take_fault(listing, report, end);
}

static bool finish(struct cltape_driver_listing *listing, struct cltape_error *error)
{
    if (!listing->worker) {
        skip(listing, listing->probe.driver->problem);
        listing->is_no_driver = true;
        return true;
    }
    while (collect(listing))
        if (!start(listing, error))
            return false;
    return true;
}

static enum cltape_probe_contexts contexts_for(const struct cltape_target *target,
                                               enum cltape_device_list_depth depth)
{
    if (depth == CLTAPE_DEVICE_LIST_THOROUGH)
        return CLTAPE_PROBE_EVERY_CONTEXT;
    return target->drivers->len == 1 ? CLTAPE_PROBE_SOLE_CONTEXT : CLTAPE_PROBE_NO_CONTEXT;
}

struct cltape_device_list *cltape_device_list_begin(const struct cltape_target *target,
                                                    enum cltape_device_list_depth depth,
                                                    double seconds, struct cltape_error *error)
{
    static unsigned lists;
    g_autoptr(cltape_device_list) device_list = g_new(struct cltape_device_list, 1);
    *device_list = (struct cltape_device_list){
        .serial = ++lists,
        .target = target,
        .seconds = seconds,
        .devices = g_ptr_array_new_with_free_func(g_free),
        .skipped = g_ptr_array_new_with_free_func(g_free),
        .ending_probes = g_ptr_array_new_with_free_func((GDestroyNotify)cltape_worker_destroy),
        .listings = g_new0(struct cltape_driver_listing, target->drivers->len),
    };
    for (guint i = 0; i < target->drivers->len; i++) {
        struct cltape_driver_listing *listing = &device_list->listings[i];
        listing->device_list = device_list;
        listing->probe = (struct cltape_probe){.driver = target->drivers->pdata[i],
                                               .contexts = contexts_for(target, depth),
                                               .seconds = seconds};
        if (listing->probe.driver->library && !start(listing, error))
            return NULL;
    }
    return g_steal_pointer(&device_list);
}

enum {
    LONGEST_NUMBER = 2 /* more digits are part of a name, as in "4090" */
};

static const struct {
    const char *name;
    cl_device_type bit;
} types[] = {
    {"gpu", CL_DEVICE_TYPE_GPU},
    {"cpu", CL_DEVICE_TYPE_CPU},
    {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
    {"custom", CL_DEVICE_TYPE_CUSTOM},
};

static cl_device_type type_named(const char *selector)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(selector, types[i].name) == 0)
            return types[i].bit;
    return 0;
}

static char *folded(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_utf8_casefold(valid, -1);
}

static bool contains(const char *text, const char *part)
{
    g_autofree char *folded_text = folded(text);
    g_autofree char *folded_part = folded(part);
    return strstr(folded_text, folded_part) != NULL;
}

static bool is_in_own_names(const struct cltape_device *device, const char *part)
{
    return contains(cltape_info_text(&device->platform_info, CL_PLATFORM_NAME), part) ||
           contains(cltape_info_text(&device->device_info, CL_DEVICE_NAME), part);
}

/* People say "pocl", which is only in the name of the driver. That name counts if no device or
 * platform has the word. */
static bool is_named(const struct cltape_device *device, const char *part, const GPtrArray *devices)
{
    for (guint i = 0; i < devices->len; i++)
        if (is_in_own_names(devices->pdata[i], part))
            return is_in_own_names(device, part);
    return contains(device->driver->name, part);
}

static bool is_allowed(const struct cltape_device *device, const GPtrArray *selectors,
                       const GPtrArray *devices)
{
    cl_device_type wanted_types = 0;
    bool wants_number = false, has_number = false;
    for (guint i = 0; i < selectors->len; i++) {
        const char *selector = selectors->pdata[i];
        guint64 number = 0;
        if (g_ascii_string_to_unsigned(selector, 10, 0, G_MAXUINT, &number, NULL) &&
            (strlen(selector) <= LONGEST_NUMBER || number < devices->len)) {
            wants_number = true;
            has_number |= number == device->number;
        } else if (type_named(selector)) {
            wanted_types |= type_named(selector);
        } else if (!is_named(device, selector, devices)) {
            return false;
        }
    }
    cl_device_type type = cltape_info_number(&device->device_info, CL_DEVICE_TYPE);
    return has_number == wants_number && (!wanted_types || type & wanted_types);
}

bool cltape_selectors_apply(const GPtrArray *selectors, const GPtrArray *devices)
{
    bool has_any = false;
    for (guint i = 0; i < devices->len; i++) {
        struct cltape_device *device = devices->pdata[i];
        device->is_selected = is_allowed(device, selectors, devices);
        has_any |= device->is_selected;
    }
    return has_any;
}

static bool select_devices(const struct cltape_device_list *device_list, struct cltape_error *error)
{
    const struct cltape_target *target = device_list->target;
    if (cltape_selectors_apply(target->selectors, device_list->devices) ||
        target->selectors->len == 0)
        return true;
    g_autofree char *description = cltape_device_list_describe(device_list);
    return CLTAPE_FAIL(error, "no device matches '%s'%s", target->text, description);
}

/* All workers run at once, but report in the drivers' order, which keeps the numbers stable. */
bool cltape_device_list_finish(struct cltape_device_list *device_list, struct cltape_error *error)
{
    bool has_driver = false;
    for (guint i = 0; i < device_list->target->drivers->len; i++) {
        if (!finish(&device_list->listings[i], error))
            return false;
        has_driver |= !device_list->listings[i].is_no_driver;
    }
    g_clear_pointer(&device_list->listings, g_free);
    if (device_list->target->names_driver && !has_driver)
        return CLTAPE_FAIL(error, "cannot use the driver %s",
                           (char *)device_list->skipped->pdata[0]);
    return select_devices(device_list, error);
}

struct cltape_device_list *cltape_device_list_create(const struct cltape_target *target,
                                                     enum cltape_device_list_depth depth,
                                                     double seconds, struct cltape_error *error)
{
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_begin(target, depth, seconds, error);
    return device_list && cltape_device_list_finish(device_list, error)
               ? g_steal_pointer(&device_list)
               : NULL;
}

struct cltape_device_list *cltape_device_list_open(const char *text, bool has_own_cache,
                                                   struct cltape_error *error)
{
    if (text && !*text) {
        cltape_error_set(
            error,
            "a target is empty, as from a variable that is not set; name a driver or a device");
        return NULL;
    }
    g_autoptr(cltape_target) target = cltape_target_parse(text, error);
    if (!target || (has_own_cache && !cltape_target_isolate_cache(target, error)))
        return NULL;
    struct cltape_device_list *device_list = cltape_device_list_create(
        target, CLTAPE_DEVICE_LIST_QUICK, CLTAPE_DEVICE_LIST_SECONDS, error);
    if (device_list)
        device_list->own_target = g_steal_pointer(&target);
    return device_list;
}

void cltape_device_list_destroy(struct cltape_device_list *device_list)
{
    if (!device_list)
        return;
    for (guint i = 0; device_list->listings && i < device_list->target->drivers->len; i++)
        cltape_worker_destroy(device_list->listings[i].worker);
    g_free(device_list->listings);
    g_ptr_array_unref(device_list->ending_probes);
    g_ptr_array_unref(device_list->devices);
    g_ptr_array_unref(device_list->skipped);
    cltape_arena_release(&device_list->arena);
    g_clear_pointer(&device_list->own_target, cltape_target_destroy);
    g_free(device_list);
}

bool cltape_device_list_try(struct cltape_device_list *device_list, struct cltape_device *device,
                            struct cltape_error *error)
{
    struct cltape_driver_listing single = {.device_list = device_list, .device = device};
    single.probe = (struct cltape_probe){.driver = device->driver,
                                         .first = {device->platform_index, device->device_index},
                                         .stops_after_first = true,
                                         .contexts = CLTAPE_PROBE_EVERY_CONTEXT,
                                         .seconds = device_list->seconds};
    if (device->is_tried)
        return true;
    if (!start(&single, error))
        return false;
    collect(&single);
    if (!device->is_tried)
        skip_device(&single, "has gone");
    return true;
}

char *cltape_device_list_describe(const struct cltape_device_list *device_list)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < device_list->devices->len; i++) {
        const struct cltape_device *device = device_list->devices->pdata[i];
        if (!device->is_broken)
            g_string_append_printf(text, "\n  device %u is the %s %s on %s", device->number,
                                   cltape_info_device_type(&device->device_info),
                                   cltape_info_text(&device->device_info, CL_DEVICE_NAME),
                                   cltape_info_text(&device->platform_info, CL_PLATFORM_NAME));
    }
    for (guint i = 0; i < device_list->skipped->len; i++)
        g_string_append_printf(text, "\n  skipped %s", (char *)device_list->skipped->pdata[i]);
    return g_string_free(text, FALSE);
}

void cltape_device_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_device *device = cltape_archive_object(archive, member, sizeof *device);
    if (!device)
        return;
    cltape_driver_archive(archive, &device->driver);
    cltape_archive_text(archive, &device->library);
    cltape_archive_value(archive, &device->platform_info);
    cltape_archive_value(archive, &device->device_info);
    cltape_archive_value(archive, &device->libraries);
}

char *cltape_device_title(const struct cltape_value *device_info,
                          const struct cltape_value *platform_info)
{
    return g_strdup_printf("%s (%s %s)", cltape_info_text(device_info, CL_DEVICE_NAME),
                           cltape_info_text(platform_info, CL_PLATFORM_NAME),
                           cltape_info_text(device_info, CL_DRIVER_VERSION));
}
