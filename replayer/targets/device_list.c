#include "replayer/targets/device_list.h"

#include "replayer/targets/driver_hash.h"
#include "replayer/targets/probe.h"
#include "replayer/targets/selectors.h"
#include "replayer/targets/settings.h"

#include <string.h>

enum {
    MOST_FAULTS = 16 /* of one driver, before it is given up */
};

/* One driver's part of a device list. */
struct cltape_inquiry {
    struct cltape_device_list *device_list;
    struct cltape_probe probe;
    struct cltape_worker *worker;
    struct cltape_device *device; /* the one last reported, or the one on trial */
    unsigned faults;
    bool is_no_driver;
};

static const char *const step_names[CLTAPE_PROBE_STEP_COUNT] = {
    [CLTAPE_PROBE_INITIALISING] = "initialising",
    [CLTAPE_PROBE_LISTING] = "listing devices",
    [CLTAPE_PROBE_QUERYING] = "describing a device",
    [CLTAPE_PROBE_MAKING_CONTEXT] = "making a context",
};

static void skip(const struct cltape_inquiry *inquiry, const char *reason)
{
    g_ptr_array_add(inquiry->device_list->skipped,
                    g_strdup_printf("%s: %s", inquiry->probe.driver->name, reason));
}

static void skip_device(const struct cltape_inquiry *inquiry, const char *problem)
{
    struct cltape_device *device = inquiry->device;
    const char *name = cltape_info_text(&device->device_info, CL_DEVICE_NAME);
    g_autofree char *reason = g_strdup_printf("device %u (%s) %s", device->number, name, problem);
    device->is_tried = device->is_broken = true;
    skip(inquiry, reason);
}

static void add_device(struct cltape_inquiry *inquiry, const struct cltape_value *finding)
{
    const struct cltape_value *details = cltape_value_item(finding, 3);
    const char *library = cltape_value_text(cltape_value_item(details, 0));
    inquiry->device = g_new(struct cltape_device, 1);
    *inquiry->device = (struct cltape_device){
        .number = inquiry->device_list->devices->len,
        .driver = inquiry->probe.driver,
        .library = library,
        .platform_index = (unsigned)cltape_value_item(finding, 1)->number,
        .device_index = (unsigned)cltape_value_item(finding, 2)->number,
        .platform_info = cltape_info_add_target(
            &inquiry->device_list->arena, cltape_value_item(details, 1), inquiry->probe.target),
        .device_info = *cltape_value_item(details, 2),
        .build = cltape_driver_hash(library, cltape_value_item(details, 3), inquiry->probe.target),
    };
    g_ptr_array_add(inquiry->device_list->devices, inquiry->device);
}

static void note_context(const struct cltape_inquiry *inquiry, cl_int status)
{
    g_autofree char *problem =
        g_strconcat("cannot make a context: ", cltape_status_label(status).text, NULL);
    inquiry->device->is_tried = true;
    if (status != CL_SUCCESS)
        skip_device(inquiry, problem);
}

static void take_finding(struct cltape_inquiry *inquiry, const struct cltape_value *finding)
{
    uint64_t kind = cltape_value_item(finding, 0)->number;
    const struct cltape_value *details = cltape_value_item(finding, 3);
    inquiry->is_no_driver |= kind == CLTAPE_FINDING_NO_DRIVER;
    if (kind == CLTAPE_FINDING_NO_DRIVER || kind == CLTAPE_FINDING_SKIPPED)
        skip(inquiry, cltape_value_text(details));
    else if (kind == CLTAPE_FINDING_DEVICE && !inquiry->probe.stops_after_first)
        add_device(inquiry, finding);
    else if (kind == CLTAPE_FINDING_CONTEXT && inquiry->device)
        note_context(inquiry, (cl_int)details->number);
    else if (kind == CLTAPE_FINDING_LIBRARIES && inquiry->device)
        inquiry->device->libraries = *details;
}

/* Blames the step that the worker was in. True if the walk can go on after that step. */
static bool take_fault(struct cltape_inquiry *inquiry, const struct cltape_probe_report *report,
                       struct cltape_worker_exit outcome)
{
    enum cltape_probe_step step =
        report->step < CLTAPE_PROBE_STEP_COUNT ? report->step : CLTAPE_PROBE_INITIALISING;
    g_autofree char *problem =
        g_strdup_printf("%s while %s", cltape_worker_exit_label(outcome).text, step_names[step]);
    bool blames_device = step == CLTAPE_PROBE_MAKING_CONTEXT || inquiry->probe.stops_after_first;
    if (blames_device && inquiry->device)
        skip_device(inquiry, problem);
    else
        skip(inquiry, problem);

    struct cltape_probe_place at = report->place;
    if (step == CLTAPE_PROBE_LISTING)
        inquiry->probe.first = (struct cltape_probe_place){at.platform + 1, 0};
    else
        inquiry->probe.first = (struct cltape_probe_place){at.platform, at.device + 1};
    return report->has_more && ++inquiry->faults < MOST_FAULTS;
}

static bool start(struct cltape_inquiry *inquiry, struct cltape_error *error)
{
    inquiry->worker =
        cltape_worker_start(cltape_probe_run, &inquiry->probe, sizeof(struct cltape_probe_report),
                            inquiry->probe.seconds, error);
    return inquiry->worker != NULL;
}

/* Waits for the worker and takes in its report. True if another must go on where it died. */
static bool collect(struct cltape_inquiry *inquiry)
{
    g_autoptr(cltape_worker) worker = g_steal_pointer(&inquiry->worker);
    struct cltape_worker_exit outcome = cltape_worker_wait(worker);
    const struct cltape_probe_report *report = cltape_worker_shared(worker);
    struct cltape_cursor findings = {report->findings,
                                     report->findings + MIN(report->size, sizeof report->findings)};
    struct cltape_value finding;
    while (cltape_value_decode(&findings, &inquiry->device_list->arena, &finding))
        take_finding(inquiry, &finding);
    return outcome.ending != CLTAPE_WORKER_FINISHED && take_fault(inquiry, report, outcome);
}

static bool finish(struct cltape_inquiry *inquiry, struct cltape_error *error)
{
    if (!inquiry->worker) {
        skip(inquiry, inquiry->probe.driver->problem);
        inquiry->is_no_driver = true;
        return true;
    }
    while (collect(inquiry))
        if (!start(inquiry, error))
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
    g_autoptr(cltape_device_list) device_list = g_new(struct cltape_device_list, 1);
    *device_list = (struct cltape_device_list){
        .target = target,
        .seconds = seconds,
        .devices = g_ptr_array_new_with_free_func(g_free),
        .skipped = g_ptr_array_new_with_free_func(g_free),
        .inquiries = g_new0(struct cltape_inquiry, target->drivers->len),
    };
    for (guint i = 0; i < target->drivers->len; i++) {
        struct cltape_inquiry *inquiry = &device_list->inquiries[i];
        inquiry->device_list = device_list;
        inquiry->probe = (struct cltape_probe){.target = target,
                                               .driver = target->drivers->pdata[i],
                                               .contexts = contexts_for(target, depth),
                                               .seconds = seconds};
        if (inquiry->probe.driver->library && !start(inquiry, error))
            return NULL;
    }
    return g_steal_pointer(&device_list);
}

static bool select_devices(const struct cltape_device_list *device_list, struct cltape_error *error)
{
    const struct cltape_target *target = device_list->target;
    if (cltape_selectors_apply(target->selectors, device_list->devices) ||
        target->selectors->len == 0)
        return true;
    g_autofree char *listing = cltape_device_list_describe(device_list);
    return CLTAPE_FAIL(error, "no device matches '%s'%s", target->text, listing);
}

/* All workers run at once, but report in the drivers' order, which keeps the numbers stable. */
bool cltape_device_list_finish(struct cltape_device_list *device_list, struct cltape_error *error)
{
    bool has_driver = false;
    for (guint i = 0; i < device_list->target->drivers->len; i++) {
        if (!finish(&device_list->inquiries[i], error))
            return false;
        has_driver |= !device_list->inquiries[i].is_no_driver;
    }
    g_clear_pointer(&device_list->inquiries, g_free);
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

void cltape_device_list_destroy(struct cltape_device_list *device_list)
{
    if (!device_list)
        return;
    for (guint i = 0; device_list->inquiries && i < device_list->target->drivers->len; i++)
        cltape_worker_destroy(device_list->inquiries[i].worker);
    g_free(device_list->inquiries);
    g_ptr_array_unref(device_list->devices);
    g_ptr_array_unref(device_list->skipped);
    cltape_arena_release(&device_list->arena);
    g_free(device_list);
}

bool cltape_device_list_try(struct cltape_device_list *device_list, struct cltape_device *device,
                            struct cltape_error *error)
{
    struct cltape_inquiry trial = {.device_list = device_list, .device = device};
    trial.probe = (struct cltape_probe){.target = device_list->target,
                                        .driver = device->driver,
                                        .first = {device->platform_index, device->device_index},
                                        .stops_after_first = true,
                                        .contexts = CLTAPE_PROBE_EVERY_CONTEXT,
                                        .seconds = device_list->seconds};
    if (device->is_tried)
        return true;
    if (!start(&trial, error))
        return false;
    collect(&trial);
    if (!device->is_tried)
        skip_device(&trial, "has gone");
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

char *cltape_device_title(const struct cltape_value *device_info,
                          const struct cltape_value *platform_info)
{
    return g_strdup_printf("%s (%s %s)", cltape_info_text(device_info, CL_DEVICE_NAME),
                           cltape_info_text(platform_info, CL_PLATFORM_NAME),
                           cltape_info_text(device_info, CL_DRIVER_VERSION));
}
