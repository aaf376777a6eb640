#include "analysis/blessing/regression_test.h"
#include "cli/options.h"
#include "common/output.h"

static char *output, *target_text;
static gboolean is_deep;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text, "The target whose results are right",
     "TARGET"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the new trace to FILE", "FILE"},
    {"deep", 0, 0, G_OPTION_ARG_NONE, &is_deep,
     "Also keep what each launch does, so that a replay names the first that goes wrong", NULL},
    CLTAPE_REPEAT_OPTION("Check the new trace N times (default: 2)"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_SOURCES_OPTION,
    CLTAPE_SESSION_OPTIONS,
    {0},
};

static void warn(const struct cltape_regression_test *result)
{
    if (!result->checks_outputs)
        cltape_say("warning: the trace holds no output, so the test checks only result codes");
    if (result->uses_uninitialised_memory)
        cltape_say("warning: the program computes with uninitialised memory; the test gives new "
                   "objects zeroes, so it cannot show a lost write of 0");
    if (result->varying_objects)
        cltape_say("warning: the contents of %u object%s that the program never read vary, and are "
                   "left out",
                   COUNTED(result->varying_objects));
    for (guint i = 0; i < result->lacking_facts->len; i++)
        cltape_say("warning: %s", (const char *)result->lacking_facts->pdata[i]);
}

static void report(const struct cltape_regression_test *result)
{
    if (cltape_wants_json) {
        cltape_print_json(json_pack(
            "{so so so so so}", "file", cltape_json_text(result->reason ? NULL : output), "device",
            cltape_json_text(result->device), "corrected", cltape_json_text(result->correction),
            "reason", cltape_json_text(result->reason), "changes",
            result->reason ? json_array() : cltape_json_texts(result->changes)));
    } else if (!result->reason) {
        cltape_print("wrote %s, with the results of %s\n", output, result->device);
        if (result->correction)
            cltape_print("  the first that changed: %s\n", result->correction);
        else
            cltape_print("  they match the recorded ones; if those are wrong, so is this target\n");
        for (guint i = 0; i < result->changes->len; i++)
            cltape_print("  %s\n", (const char *)result->changes->pdata[i]);
    }
    if (result->reason)
        cltape_say("nothing was written: %s%s", result->reason,
                   result->is_unstorable ? "" : "; --on names another target");
    else
        warn(result);
}

static int bless(struct cltape_session *session, char **operands)
{
    if (!cltape_output_file_check(output, CLTAPE_FILE_TRACE, operands[0], &session->error))
        return CLTAPE_SESSION_FAILED;
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_open(target_text, false, &session->error);
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    struct cltape_regression_test result = {.changes = changes};
    bool is_done =
        device_list && cltape_regression_test_make(session, device_list, output, is_deep, &result);
    int status = !is_done        ? CLTAPE_SESSION_FAILED
                 : result.reason ? CLTAPE_EXIT_DIFFERENT
                                 : CLTAPE_EXIT_OK;
    if (is_done)
        report(&result);
    g_clear_pointer(&result.lacking_facts, g_ptr_array_unref);
    g_free(result.device);
    g_free(result.correction);
    g_free(result.reason);
    return status;
}

static int run(char **operands)
{
    if (output && target_text)
        return cltape_session_run(bless, operands);
    return CLTAPE_REFUSE(
        "name the target that is right and the file to write, as in --on pocl.icd -o test.cltape");
}

const struct cltape_command cltape_bless_command = {
    .name = "bless",
    .operands = "TRACE --on TARGET -o FILE",
    .summary =
        "Make a regression test of a trace, with a good device's results for the recorded ones.",
    .examples = "  cltape bless bug.cltape --on pocl.icd -o traces/green-cast.cltape\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
