#include "analysis/faults/doctor.h"
#include "cli/options.h"

#include <unistd.h>

static char *target_text, *self_test;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text, "Check only this target's devices", "TARGET"},
    CLTAPE_JSON_OPTION,
    {CLTAPE_SELF_TEST, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &self_test, NULL, NULL},
    {0},
};

static json_t *checks;
static unsigned problems;

static void tell(enum cltape_health health, const char *finding, const char *advice)
{
    static const char *const names[] = {"ok", "warning", "problem"};
    static const enum cltape_tone tones[] = {CLTAPE_TONE_GOOD, CLTAPE_TONE_ODD, CLTAPE_TONE_BAD};
    problems += health == CLTAPE_BROKEN;
    json_array_append_new(checks,
                          json_pack("{ss so so}", "state", names[health], "finding",
                                    cltape_json_text(finding), "advice", cltape_json_text(advice)));
    if (cltape_wants_json)
        return;
    g_autoptr(GString) lines = g_string_new(finding);
    g_string_replace(lines, "\n", "\n  ", 0);
    cltape_print_in(tones[health], names[health]);
    cltape_print(": %s\n", lines->str);
    if (advice)
        cltape_print("  %s\n", advice);
    fflush(stdout);
}

static int run(G_GNUC_UNUSED char **operands)
{
    /* A leak checker must not take what the driver holds for a failure. */
    if (self_test)
        _exit(cltape_doctor_self_test(self_test) ? CLTAPE_EXIT_OK : CLTAPE_EXIT_DIFFERENT);
    struct cltape_error error;
    checks = json_array();
    g_autofree char *cltape = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(GPtrArray) rules = cltape_quirks_load(true, &error);
    if (!rules)
        tell(CLTAPE_BROKEN, error.message, NULL);
    cltape_doctor_run(&(struct cltape_doctor){target_text, cltape, rules, tell});
    if (cltape_wants_json)
        cltape_print_json(json_pack("{sb sO}", "ok", !problems, "checks", checks));
    else if (problems)
        cltape_print("%u problem%s to fix.\n", COUNTED(problems));
    else
        cltape_print("cltape can record and replay here.\n");
    return problems ? CLTAPE_EXIT_DIFFERENT : CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary =
        "Check the loader and the drivers, record and replay a tiny program, and say what to fix.",
    .examples = "  cltape doctor\n"
                "  cltape doctor --on rusticl.icd,RUSTICL_ENABLE=llvmpipe\n",
    .options = options,
    .run = run,
};
