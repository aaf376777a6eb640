/* Tolerances, rule values and INI lines as people type them: each is read as meant, or refused. */
#include "common/ini_file.h"
#include "common/patterns.h"
#include "quirks/keys.h"
#include "replayer/compare/tolerance.h"

#include <criterion/criterion.h>
#include <string.h>

Test(typed_tolerances, are_read_as_meant)
{
    static const struct {
        const char *text;
        double relative, absolute;
        uint64_t ulps, steps;
    } cases[] = {
        {"abs=0.001, 4ulp", 0, 0.001, 4, 0},
        {"0.001,4ulp", 0.001, 0, 4, 0},
        {"1e-3,4 ULPs", 1e-3, 0, 4, 0},
        {"int=1, 4ulp", 0, 0, 4, 1},
        {"1e-3,int=1", 1e-3, 0, 0, 1},
        {"400%", 4, 0, 0, 0},
        {"rel=4", 4, 0, 0, 0},
        {"0", 0, 0, 0, 0},
        {"1e−4", 1e-4, 0, 0, 0},
        {"50\u00a0%", 0.5, 0, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct cltape_tolerance read = {0};
        struct cltape_error error;
        cr_assert(cltape_tolerance_parse(cases[i].text, &read, &error), "%s", error.message);
        cr_assert(read.is_given && read.relative == cases[i].relative &&
                      read.absolute == cases[i].absolute && read.ulps == cases[i].ulps &&
                      read.integer_steps == cases[i].steps,
                  "%s", cases[i].text);
    }
}

Test(typed_tolerances, ambiguous_ones_get_the_spelling_to_use)
{
    static const char *const cases[][2] = {
        {"abs=0,001, 4ulp", "'abs=0.001, 4ulp'"},
        {"4ulp,0,5%", "'4ulp,0.5%'"},
        {"abs=1,5e-3", "'abs=1.5e-3'"},
        {"rel = 0,01", "'rel = 0.01'"},
        {"int=1,4ulp", "a space after the comma"},
        {"int=1,0.5", "a space after the comma: 'int=1, 0.5'"},
        {"int=1,5", "is no tolerance"},
        {"4", "400%; write 4ulp, 4%, abs=4"},
        {"1", "100%"},
        {"1e3", "100000%"},
        {"abs=0, 001", "a bare 001"},
        {"0, 5%", "two limits of one kind"},
        {"2ulp, 8ulp", "two limits of one kind"},
        {"1e-3 4ulp", "between commas"},
        {"abs=1%", "is no tolerance"},
        {"1e-3,", "is no tolerance"},
        {"\xff", "is no tolerance"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct cltape_error error;
        cr_assert_not(cltape_tolerance_parse(cases[i][0], &(struct cltape_tolerance){0}, &error),
                      "%s", cases[i][0]);
        cr_assert(strstr(error.message, cases[i][1]), "%s", error.message);
    }
}

/* The texts of a setting between bars, or why it is refused. */
static char *read_value(const char *key, const char *value)
{
    struct cltape_setting setting;
    struct cltape_error error;
    char *result = cltape_setting_parse(key, value, &setting, &error)
                       ? g_strjoinv("|", setting.texts)
                       : g_strconcat("refused: ", error.message, NULL);
    g_strfreev(setting.texts);
    return result;
}

Test(typed_values, are_read_as_meant)
{
    static const char *const cases[][3] = {
        {"device", "“llvmpipe”", "llvmpipe"},
        {"device", "„llvmpipe“ | ‘pthread’", "llvmpipe|pthread"},
        {"device", "\"llvmpipe | pthread\"", "llvmpipe|pthread"},
        {"device", "! \"llvmpipe\" | pthread", "!llvmpipe|pthread"},
        {"device", "llvmpipe // Mesa's, or so", "llvmpipe"},
        {"device", "llvmpipe// Mesa's", "llvmpipe"},
        {"device", "llvmpipe /* Mesa's */", "llvmpipe"},
        {"device", "llvmpipe;", "llvmpipe"},
        {"device", "Mali–T6\u200b", "Mali-T6"},
        {"device", "llvmpipe (LLVM 15.0.6, 256 bits)", "llvmpipe (LLVM 15.0.6, 256 bits)"},
        {"device", "GTX 680/PCIe", "GTX 680/PCIe"},
        {"vendor", "Advanced Micro Devices, Inc.", "Advanced Micro Devices, Inc."},
        {"platform_version", "\"Linux, RELOC\"", "Linux, RELOC"},
        {"platform_version", "^PoCL, Linux$", "^PoCL, Linux$"},
        {"driver", "3.*", "3.*"},
        {"kernel", "“blur” // the slow one", "blur"},
        {"version", "≥ 20.9, < 22 // until the fix", ">= 20.9, < 22"},
        {"version", "1.0–1.4", "1.0-1.4"},
        {"add_options", "–DA=1,2, -DB,-DC // both", "-DA=1,2|-DB|-DC"},
        {"add_extensions", "cl_khr_fp16,cl_khr_fp64", "cl_khr_fp16|cl_khr_fp64"},
        {"replace_source", "“a + b” => “a - b” // the sign", "a + b|a - b"},
        {"replace_source", "f(); => // f();", "f();|// f();"},
        {"replace_source", "\"%d\" => \"%u\"", "\"%d\"|\"%u\""},
        {"source", "https://example.org/#1 // “2”", "https://example.org/#1 // “2”"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *read = read_value(cases[i][0], cases[i][1]);
        cr_assert_str_eq(read, cases[i][2], "%s: %s", cases[i][1], read);
    }
}

Test(typed_values, that_could_never_match_are_refused)
{
    static const char *const cases[][3] = {
        {"device", "llvmpipe, pthread", "put | between"},
        {"device", "Adreno(TM) 5,Mali", "put | between"},
        {"device", "^llvmpipe$, ^pthread$", "put | between"},
        {"device", "\"llvmpipe\", \"pthread\"", "put | between"},
        {"device", "llvmpipe; pthread", "| between"},
        {"device", "llvmpipe or pthread", "put | between"},
        {"device", "llvmpipe / pthread", "put | between"},
        {"device", "llvmpipe//Mesa", "comment"},
        {"device", "“llvmpipe", "stray quote"},
        {"device", "= llvmpipe", "one ="},
        {"device", "llvm.*", "regular expression"},
        {"device", "(llvmpipe|pthread)", "regular expression"},
        {"device", "llvmpipe | !pthread", "negates a whole line"},
        {"kernel", "blur()", "not one name"},
        {"version", "3,1", "write a point"},
        {"version", ">= 20,9, < 22", "write a point"},
        {"version", "3.1, 3.2", "| between"},
        {"version", "< 3, > 5", "no version is in"},
        {"version", "> 3.1 < 3.2", "no version is in"},
        {"version", "22.3.6-1", "no version is in"},
        {"remove_extensions", "cl_khr_*", "whole names"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *read = read_value(cases[i][0], cases[i][1]);
        cr_assert(g_str_has_prefix(read, "refused") && strstr(read, cases[i][2]), "%s: %s",
                  cases[i][1], read);
    }
}

Test(typed_values, a_name_with_special_signs_matches_itself)
{
    static const char name[] = "Radeon™ 780M – “Phoenix”";
    g_autofree char *typed = g_strdup_printf("^%s$", name), *read = read_value("device", typed);
    cr_assert(
        cltape_patterns_match((char *[]){read, NULL}, (const char *[]){name, NULL}, CLTAPE_PART));
}

static bool begin(void *log, const char *name, int line, G_GNUC_UNUSED struct cltape_error *error)
{
    g_string_append_printf(log, "%d[%s]", line, name);
    return true;
}

static bool take(void *log, const char *key, const char *value, int line,
                 G_GNUC_UNUSED struct cltape_error *error)
{
    g_string_append_printf(log, "%d<%s|%s>", line, key, value);
    return true;
}

static bool end(void *log, G_GNUC_UNUSED struct cltape_error *error)
{
    g_string_append_c(log, '.');
    return true;
}

Test(typed_lines, are_told_apart)
{
    static const char *const cases[][2] = {
        {"// a\n[ one ] // b\n; c = d\n\n\tkey=x = y; z\n[one]", "2[one]5<key|x = y; z>.6[one]."},
        {"\ufeff[a]\u00a0\n\u00a0key\u00a0:\u00a0https://b\u200b", "1[a]2<key|https://b>."},
        {"[a]\nkey =", "1[a]2<key|>."},
        {"[a] b = c", "f:1: 'b = c' follows the heading; give it a line of its own"},
        {"[a]\n[b = c", "f:2: expected [name], key = value, or a comment after ; or #"},
    };
    static const struct cltape_ini_handlers handlers = {"name", begin, take, end};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) lines = g_strsplit(cases[i][0], "\n", 0);
        g_autoptr(GString) log = g_string_new(NULL);
        struct cltape_error error;
        bool is_read = cltape_ini_parse(lines, "f", &handlers, log, &error);
        cr_assert_str_eq(is_read ? log->str : error.message, cases[i][1]);
    }
}
