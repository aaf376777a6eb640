#include "replayer/targets/settings.h"

#include "format/call/driver_build.h"
#include "format/call/settings.h"
#include "replayer/targets/environment.h"

#include <string.h>

enum {
    MOST_SETTINGS = 256, /* a trace may claim any number */
};

/* A blessed trace keeps these, so those that do not matter, such as paths, are left out. */
struct cltape_value cltape_info_add_target(struct cltape_arena *arena,
                                           const struct cltape_value *info,
                                           const struct cltape_target *target)
{
    g_auto(GStrv) settings = cltape_environment_settings(target);
    g_autoptr(GString) texts = g_string_new(NULL);
    for (char **setting = settings; *setting; setting++)
        if (cltape_setting_can_change_results(*setting, cltape_info_text(info, CL_PLATFORM_NAME)))
            g_string_append_len(texts, *setting, (gssize)strlen(*setting) + 1);
    return cltape_info_add(arena, info, CLTAPE_PLATFORM_SETTINGS,
                           cltape_bytes(texts->str, texts->len));
}

/* Returns an info's settings that can change results on the named platform, as an environment. */
static char **settings_in(const struct cltape_value *info, const char *platform_name)
{
    const struct cltape_value *texts = cltape_value_lookup(info, CLTAPE_PLATFORM_SETTINGS);
    size_t size = texts->type == CLTAPE_VALUE_BYTES ? texts->count : 0;
    GPtrArray *settings = g_ptr_array_new();
    for (size_t at = 0; at < size && settings->len < MOST_SETTINGS;
         at += strlen(texts->text + at) + 1)
        if (strchr(texts->text + at, '=') &&
            cltape_setting_can_change_results(texts->text + at, platform_name))
            g_ptr_array_add(settings, g_strdup(texts->text + at));
    g_ptr_array_add(settings, NULL);
    return (char **)g_ptr_array_free(settings, false);
}

static const char *value_in(char **settings, const char *setting)
{
    g_autofree char *name = g_strndup(setting, strcspn(setting, "="));
    return g_environ_getenv(settings, name);
}

static void compare_variables(GPtrArray *sentences, char **before, char **now, const char *origin)
{
    for (char **setting = before; *setting; setting++) {
        const char *value = value_in(now, *setting);
        if (!value)
            g_ptr_array_add(sentences, g_strdup_printf("%s had %s, which the target does not set",
                                                       origin, *setting));
        else if (strcmp(value, value_in(before, *setting)) != 0)
            g_ptr_array_add(sentences,
                            g_strdup_printf("%s had %s, but the target sets it to %s", origin,
                                            *setting, *value ? value : "nothing"));
    }
    for (char **setting = now; *setting; setting++)
        if (!value_in(before, *setting))
            g_ptr_array_add(sentences, g_strdup_printf("the target sets %s, which %s did not",
                                                       *setting, origin));
}

/* The limit is spelled as the shell's command, so that the user can set it. */
static char *describe_limit(uint64_t bytes)
{
    return bytes == CLTAPE_NO_STACK_LIMIT
               ? g_strdup("ulimit -s unlimited")
               : g_strdup_printf("ulimit -s %" G_GUINT64_FORMAT, bytes / 1024);
}

/* A CPU device keeps a kernel's private memory on the stack of a thread. */
static void compare_stacks(GPtrArray *sentences, const struct cltape_device *device,
                           const struct cltape_value *platform_info, const char *origin)
{
    uint64_t before = cltape_info_number(platform_info, CLTAPE_PLATFORM_STACK_LIMIT);
    uint64_t now = cltape_info_number(&device->platform_info, CLTAPE_PLATFORM_STACK_LIMIT);
    if (!before || !now || before == now ||
        !(cltape_info_number(&device->device_info, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
        return;
    g_autofree char *old = describe_limit(before), *new = describe_limit(now);
    g_ptr_array_add(sentences, g_strdup_printf("%s had the stack limit %s, but this replay has %s",
                                               origin, old, new));
}

GPtrArray *cltape_settings_differences(const struct cltape_device *device,
                                       const struct cltape_value *platform_info, const char *origin)
{
    platform_info = platform_info ? platform_info : &cltape_null;
    const char *platform_name = cltape_info_text(&device->platform_info, CL_PLATFORM_NAME);
    g_auto(GStrv) before = settings_in(platform_info, platform_name);
    g_auto(GStrv) now = settings_in(&device->platform_info, platform_name);
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    compare_variables(sentences, before, now, origin);
    compare_stacks(sentences, device, platform_info, origin);
    return sentences;
}
