#include "replayer/targets/open.h"

#include "replayer/targets/loader.h"

#include <string.h>

static bool has_name(const union cltape_dispatch *dispatch, cl_device_id handle, const char *name)
{
    struct cltape_arena arena = {0};
    struct cltape_value answer =
        cltape_info_ask(&arena, dispatch->slots[CLTAPE_ID_clGetDeviceInfo], handle, CL_DEVICE_NAME);
    bool is_same = strcmp(cltape_value_text(&answer), name) == 0;
    cltape_arena_release(&arena);
    return is_same;
}

static bool find_handles(const union cltape_dispatch *dispatch, struct cltape_pairing *pairing,
                         struct cltape_error *error)
{
    const struct cltape_device *device = pairing->device;
    struct cltape_loaded_driver loaded;
    if (!cltape_loader_load(device->driver, &loaded, error))
        return false;
    g_autoptr(GPtrArray) platforms = cltape_loader_platforms(dispatch, &loaded, error);
    if (!platforms)
        return false;
    if (device->platform_index >= platforms->len)
        return CLTAPE_FAIL(error, "its platform has gone");
    pairing->platform_handle = platforms->pdata[device->platform_index];

    g_autoptr(GPtrArray) devices = cltape_loader_devices(dispatch, pairing->platform_handle, error);
    const char *name = cltape_info_text(&device->device_info, CL_DEVICE_NAME);
    if (!devices || device->device_index >= devices->len ||
        !has_name(dispatch, devices->pdata[device->device_index], name))
        return CLTAPE_FAIL(error, "its driver no longer lists it");
    pairing->device_handle = devices->pdata[device->device_index];
    return true;
}

bool cltape_pairings_open(struct cltape_worker *worker, struct cltape_pairing *pairings,
                          size_t count, union cltape_dispatch *dispatch, struct cltape_error *error)
{
    g_autoptr(GPtrArray) drivers = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (!g_ptr_array_find(drivers, pairings[i].device->driver, NULL))
            g_ptr_array_add(drivers, (void *)pairings[i].device->driver);
    if (!cltape_loader_open(worker, drivers, dispatch, error))
        return false;

    for (size_t i = 0; i < count; i++) {
        const struct cltape_device *device = pairings[i].device;
        struct cltape_error cause;
        if (!find_handles(dispatch, &pairings[i], &cause))
            return CLTAPE_FAIL(error, "cannot open device %u (%s) of %s: %s", device->number,
                               cltape_info_text(&device->device_info, CL_DEVICE_NAME),
                               device->driver->name, cause.message);
    }
    return true;
}
