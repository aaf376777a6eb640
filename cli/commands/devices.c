#include "cli/options.h"
#include "cli/replay_report.h"

enum {
    COLUMN_COUNT = 6
};

static char *target_text;
static double timeout = CLTAPE_DEVICE_LIST_SECONDS;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text, "List only this target's devices", "TARGET"},
    {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout,
     "Skip a driver that takes longer over one step (15; 0 for no limit)", "SECONDS"},
    CLTAPE_QUIRK_OPTIONS,
    CLTAPE_JSON_OPTION,
    {0},
};

static const char *device_text(const struct cltape_device *device, cl_uint param_name)
{
    return cltape_info_text(&device->device_info, param_name);
}

static const char *platform_name(const struct cltape_device *device)
{
    return cltape_info_text(&device->platform_info, CL_PLATFORM_NAME);
}

static GPtrArray *rules_of(const struct cltape_device *device, const GPtrArray *rules)
{
    return cltape_rules_select(rules,
                               (struct cltape_subject){&device->platform_info, &device->device_info,
                                                       CLTAPE_THIS_SYSTEM, NULL});
}

static json_t *device_json(const struct cltape_device *device, const GPtrArray *rules)
{
    const char *const texts[][2] = {
        {"platform", platform_name(device)},
        {"name", device_text(device, CL_DEVICE_NAME)},
        {"vendor", device_text(device, CL_DEVICE_VENDOR)},
        {"type", cltape_info_device_type(&device->device_info)},
        {"version", device_text(device, CL_DEVICE_VERSION)},
        {"driver_version", device_text(device, CL_DRIVER_VERSION)},
        {"library", device->library},
    };
    json_t *object = json_pack("{sI}", "number", (json_int_t)device->number);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_object_set_new(object, texts[i][0], cltape_json_text(texts[i][1]));
    g_autoptr(GPtrArray) quirks = rules_of(device, rules);
    json_object_set_new(object, "quirks", cltape_quirks_json(quirks));
    return object;
}

static void print_json(const struct cltape_device_list *device_list, const GPtrArray *rules)
{
    json_t *list = json_array();
    for (guint i = 0; i < device_list->devices->len; i++)
        if (cltape_device_is_usable(device_list->devices->pdata[i]))
            json_array_append_new(list, device_json(device_list->devices->pdata[i], rules));
    for (guint i = 0; i < device_list->skipped->len; i++)
        cltape_say("skipped %s", (char *)device_list->skipped->pdata[i]);
    cltape_print_json(list);
}

static void add_row(GPtrArray *cells, const char *const row[COLUMN_COUNT])
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        g_ptr_array_add(cells, g_strdelimit(g_utf8_make_valid(row[i], -1), "\t\n", ' '));
}

static void print_cells(const GPtrArray *cells)
{
    long widths[COLUMN_COUNT] = {0};
    for (guint i = 0; i < cells->len; i++)
        widths[i % COLUMN_COUNT] =
            MAX(widths[i % COLUMN_COUNT], g_utf8_strlen(cells->pdata[i], -1));
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        int padding = (int)(widths[i % COLUMN_COUNT] - g_utf8_strlen(cell, -1));
        if ((i + 1) % COLUMN_COUNT)
            cltape_print("%s%*s  ", cell, padding, "");
        else
            cltape_print("%s\n", cell);
    }
}

static void print_quirks(const struct cltape_device *device, const GPtrArray *rules)
{
    g_autoptr(GPtrArray) quirks = rules_of(device, rules);
    if (quirks->len)
        cltape_print("\nQuirk rules for device %u:\n", device->number);
    for (guint i = 0; i < quirks->len; i++) {
        g_autofree char *line = cltape_rule_describe(quirks->pdata[i]);
        cltape_print("  %s\n", line);
    }
}

static void print_table(const struct cltape_device_list *device_list, const GPtrArray *rules)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    add_row(cells, (const char *[]){"#", "Type", "Driver", "Version", "Platform", "Device"});
    for (guint i = 0; i < device_list->devices->len; i++) {
        const struct cltape_device *device = device_list->devices->pdata[i];
        g_autofree char *number = g_strdup_printf("%u", device->number);
        if (cltape_device_is_usable(device))
            add_row(cells,
                    (const char *[]){number, cltape_info_device_type(&device->device_info),
                                     device->driver->name, device_text(device, CL_DRIVER_VERSION),
                                     platform_name(device), device_text(device, CL_DEVICE_NAME)});
    }
    if (cells->len > COLUMN_COUNT)
        print_cells(cells);
    else
        cltape_print("There is no usable OpenCL device.\n");
    for (guint i = 0; i < device_list->devices->len; i++)
        if (cltape_device_is_usable(device_list->devices->pdata[i]))
            print_quirks(device_list->devices->pdata[i], rules);
    for (guint i = 0; i < device_list->skipped->len; i++)
        cltape_print("%sskipped %s\n", i ? "" : "\n", (char *)device_list->skipped->pdata[i]);
}

static int run(G_GNUC_UNUSED char **operands)
{
    struct cltape_error error;
    if (!(timeout >= 0))
        return CLTAPE_REFUSE("--timeout takes a number of seconds, or 0 for no limit");
    g_autoptr(GPtrArray) rules = cltape_quirks_load(true, &error);
    g_autoptr(cltape_target) target = rules ? cltape_target_parse(target_text, &error) : NULL;
    g_autoptr(cltape_device_list) device_list =
        target ? cltape_device_list_create(target, CLTAPE_DEVICE_LIST_THOROUGH, timeout, &error)
               : NULL;
    if (!device_list)
        return cltape_refuse(&error);
    if (cltape_wants_json)
        print_json(device_list, rules);
    else
        print_table(device_list, rules);
    return CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the devices that a trace can be replayed on, and their quirk rules.",
    .examples = "  cltape devices\n"
                "  cltape devices --on rusticl.icd,RUSTICL_ENABLE=llvmpipe\n"
                "  cltape devices --on gpu --json\n",
    .options = options,
    .run = run,
};
