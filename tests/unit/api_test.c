/* The API table against the OpenCL headers of this system. */
#include "format/api/api.h"

#include <criterion/criterion.h>
#include <glib.h>

/* Both have the function's name as their first group. */
#define PROTOTYPE "CL_API_CALL\\s+(cl\\w+)\\s*\\("
#define DISPATCH_MEMBER "\\b(cl[A-Z]\\w+)\\s*;"

enum {
    CORE_FUNCTIONS_OF_3_0 = 114,
    SLOTS_OF_3_0 = 149,
};

static char *read_header(const char *name)
{
    g_autofree char *path = g_build_filename(OPENCL_INCLUDE_DIR, "CL", name, NULL);
    char *contents = NULL;
    cr_assert(g_file_get_contents(path, &contents, NULL, NULL), "cannot read %s", path);
    return contents;
}

/* Each name once, in the order of first appearance. */
static GPtrArray *find_names(const char *pattern, const char *text)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return names;
}

static const char *first_missing(const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        if (!cltape_function_find(names->pdata[i]))
            return names->pdata[i];
    return NULL;
}

Test(api, has_every_core_function)
{
    g_autofree char *header = read_header("cl.h");
    g_autoptr(GPtrArray) names = find_names(PROTOTYPE, header);
    cr_assert_geq(names->len, CORE_FUNCTIONS_OF_3_0, "found only %u prototypes", names->len);
    cr_assert_null(first_missing(names), "the table lacks %s", first_missing(names));
}

Test(api, a_new_core_function_would_be_noticed)
{
    g_autoptr(GPtrArray) names =
        find_names(PROTOTYPE, "extern CL_API_ENTRY cl_int CL_API_CALL\nclFlush(void *);\n"
                              "extern CL_API_ENTRY cl_int CL_API_CALL\nclInvented(void);\n");
    cr_assert_str_eq(first_missing(names), "clInvented");
}

Test(api, has_every_dispatch_function_in_its_slot)
{
    g_autofree char *header = read_header("cl_icd.h");
    const char *table = strstr(header, "struct _cl_icd_dispatch");
    cr_assert_not_null(table);
    g_autoptr(GPtrArray) names = find_names(DISPATCH_MEMBER, table);
    cr_assert_geq(names->len, SLOTS_OF_3_0);
    cr_assert_eq(names->len, sizeof(cl_icd_dispatch) / sizeof(void *));
    cr_assert_leq(names->len, CLTAPE_SLOT_COUNT, "the headers have more slots than the table");
    for (guint slot = 0; slot < names->len; slot++)
        cr_expect_str_eq(cltape_functions[slot].name, names->pdata[slot], "slot %u is %s, not %s",
                         slot, (char *)names->pdata[slot], cltape_functions[slot].name);
}

Test(api, has_the_slot_that_opencl_3_1_added)
{
    cr_assert_str_eq(cltape_functions[SLOTS_OF_3_0].name, "clGetKernelSuggestedLocalWorkSize");
}
