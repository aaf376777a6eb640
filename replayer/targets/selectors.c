#include "replayer/targets/selectors.h"

#include <string.h>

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

/* People say "pocl", which is in the name of the driver alone. That counts as a last resort. */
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
