#include "replayer/plan/options.h"

bool cltape_kernel_names_add(char ***names, const char *list)
{
    g_autoptr(GStrvBuilder) longer = g_strv_builder_new();
    for (char **name = *names; name && *name; name++)
        g_strv_builder_add(longer, *name);
    g_auto(GStrv) words = g_strsplit_set(list, ",;| \t\"'[]", -1);
    bool has_name = false;
    for (char **word = words; *word; word++)
        if (**word) {
            g_strv_builder_add(longer, *word);
            has_name = true;
        }
    g_strfreev(*names);
    *names = g_strv_builder_end(longer);
    return has_name;
}
