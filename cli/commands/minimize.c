#include "analysis/minimizing/minimize.h"
#include "cli/diff_report.h"
#include "cli/options.h"
#include "cli/reduction_report.h"
#include "common/output.h"

enum {
    REPEATS_FOR_EACH_FAILURE = 7 /* so that all of them pass less than once in a thousand times */
};

static char *output;
static gboolean wants_reduction;

static const GOptionEntry options[] = {
    CLTAPE_PAIR_OPTIONS,
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the small trace to FILE", "FILE"},
    {"reduce-source", 0, 0, G_OPTION_ARG_NONE, &wants_reduction,
     "Shrink the kernel's source, the launch and its data too", NULL},
    CLTAPE_EFFORT_OPTION,
    CLTAPE_REPEAT_OPTION("Try each step up to N times, for a failure that does not always show"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_CHECK_OPTION,
    CLTAPE_SESSION_OPTIONS,
    {0},
};

/* Returns the options that a replay needs in order to show the failure. Free the text. */
static char *replay_options(const struct cltape_divergence *found,
                            const struct cltape_reduction *reduction)
{
    g_autofree char *given = cltape_flags_as_words();
    GString *words = g_string_new(given);
    if (found->is_exact && !cltape_flags.is_exact)
        g_string_append(words, " --exact");
    if (found->verdict == CLTAPE_VERDICT_HANG && !cltape_flags.timeout && reduction->time_limit > 0)
        g_string_append_printf(words, " --timeout=%.0f", reduction->time_limit);
    if (reduction->failing_runs < reduction->runs)
        g_string_append_printf(words, " --repeat=%u",
                               REPEATS_FOR_EACH_FAILURE * reduction->runs /
                                   MAX(reduction->failing_runs, 1));
    if (!reduction->needs_diff && !cltape_flags.wants_shipped_quirks && !cltape_flags.quirk_files)
        g_string_append(words, " --no-quirks");
    return g_string_free(words, false);
}

static void print_command(const struct cltape_divergence *found,
                          const struct cltape_reduction *reduction)
{
    g_autofree char *file = cltape_shell_word(output), *words = replay_options(found, reduction);
    if (!cltape_flags.targets[CLTAPE_BAD]) {
        cltape_print(
            "  it matches on the good target. To try the recorded device: cltape replay %s%s\n"
            "  for a program that needs no cltape: cltape export %s --c DIR\n",
            file, words, file);
        return;
    }
    g_autofree char *good = cltape_shell_word(cltape_flags.targets[CLTAPE_GOOD]),
                    *bad = cltape_shell_word(cltape_flags.targets[CLTAPE_BAD]);
    if (reduction->needs_diff)
        cltape_print(
            "  a replay puts the refusal down to the device's limits; it shows with: cltape "
            "diff %s --good %s --bad %s%s\n",
            file, good, bad, words);
    else if (reduction->failing_runs < reduction->runs)
        cltape_print("  it matches on the good target, and fails %u of %u times on the bad one; "
                     "to see it: cltape replay %s --on %s%s\n",
                     reduction->failing_runs, reduction->runs, file, bad, words);
    else
        cltape_print(
            "  it matches on the good target, and fails with: cltape replay %s --on %s%s\n", file,
            bad, words);
}

static void print_reduction(const struct cltape_session *session,
                            const struct cltape_divergence *found,
                            const struct cltape_reduction *reduction)
{
    g_autofree char *size = cltape_size_text(reduction->size);
    cltape_print("wrote %s: %" PRIu64 " of %" PRIu64 " calls, %s; the culprit is now call %" PRIu64
                 "\n",
                 output, reduction->calls, session->prescan->calls, size, reduction->failing_call);
    if (reduction->has_snapshot)
        cltape_print("  a snapshot of its inputs stands for the calls before it\n");
    if (reduction->blanked_inputs)
        cltape_print("  zeroes stand for %u input%s on which the failure does not depend\n",
                     COUNTED(reduction->blanked_inputs));
    cltape_reduction_print_code(reduction);
    if (reduction->has_given_up || cltape_workers_interruption())
        cltape_print("  not every call has been tried%s\n",
                     reduction->has_given_up ? ", since many tries in a row came to nothing"
                                             : "; minimizing the result may shorten it");
    print_command(found, reduction);
    if (found->is_exact && !cltape_devices_are_identical(found->sides[CLTAPE_GOOD].device,
                                                         found->sides[CLTAPE_BAD].device))
        cltape_print("  'cltape export --c' needs --exact as well\n");
    if (found->verdict == CLTAPE_VERDICT_HANG)
        cltape_print(
            "  give 'cltape export --c' that --timeout too, or its program waits for minutes\n");
}

static json_t *reduction_json(const struct cltape_session *session,
                              const struct cltape_reduction *reduction, bool is_finished)
{
    return json_pack(
        "{so so so so so so sb si sb si si si sb}", "source", cltape_reduction_code_json(reduction),
        "file", cltape_json_text(reduction->calls ? output : NULL), "calls",
        cltape_json_count(reduction->calls), "calls_before",
        cltape_json_count(session->prescan->calls), "file_size", cltape_json_count(reduction->size),
        "culprit", reduction->calls ? cltape_json_count(reduction->failing_call) : json_null(),
        "snapshot", reduction->has_snapshot, "blanked_inputs", reduction->blanked_inputs,
        "finished", is_finished && !reduction->has_given_up, "replays", session->replays, "runs",
        reduction->runs, "failing_runs", reduction->failing_runs, "needs_diff",
        reduction->needs_diff);
}

static void explain_failure(const struct cltape_divergence *found,
                            const struct cltape_reduction *reduction)
{
    if (found->kind && !cltape_flags.targets[CLTAPE_BAD])
        cltape_say("nothing was written, since no cut passes; %s", reduction->reason);
    else if (!found->kind && found->output)
        cltape_say("nothing was written, since the trace does not show which command is at fault");
    else if (found->kind)
        cltape_say(
            "nothing was written, since not even the whole trace shows the difference again; %s",
            reduction->reason);
    else if (found->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        cltape_say("nothing was written, since the targets could not be compared");
    else if (found->verdict != CLTAPE_VERDICT_MATCH && !cltape_flags.targets[CLTAPE_BAD])
        cltape_say("nothing was written, since the good target fails");
    else
        cltape_say("nothing was written, since no difference between the targets was found");
}

static bool parse_reduction(struct cltape_minimize_goal *goal, struct cltape_error *error)
{
    if (cltape_flags.effort && !wants_reduction)
        return CLTAPE_FAIL(error, "--effort is the time for --reduce-source; give both");
    if (wants_reduction && !cltape_flags.targets[CLTAPE_BAD])
        return CLTAPE_FAIL(error, "--reduce-source must try each candidate where it fails; name "
                                  "that target with --bad");
    return !wants_reduction || cltape_flags_effort(&goal->reduction_seconds, error);
}

static int minimize(struct cltape_session *session, char **operands)
{
    session->options.is_quiet = true;
    struct cltape_minimize_goal goal = {output, .wants_no_check = cltape_flags.wants_no_check};
    if (!parse_reduction(&goal, &session->error))
        return CLTAPE_SESSION_FAILED;
    bool can_write =
        output ? cltape_output_file_check(output, CLTAPE_FILE_TRACE, operands[0], &session->error)
               : CLTAPE_FAIL(&session->error, "name the file to write, as in -o small.cltape");
    g_autoptr(cltape_diff_report) report = can_write ? cltape_diff_targets(session) : NULL;
    if (!report)
        return CLTAPE_SESSION_FAILED;
    const struct cltape_divergence *found = report->found;
    if (!cltape_wants_json) {
        cltape_print("%s: %s\n", session->prescan->path, cltape_verdict_name(found->verdict));
        cltape_diff_report_print(report);
    }
    struct cltape_reduction reduction = {0};
    bool is_finished =
        !found->kind || cltape_minimize(session, report->pair, found, &goal, &reduction);
    if (cltape_wants_json && (is_finished || reduction.calls)) {
        json_t *document = reduction_json(session, &reduction, is_finished);
        json_object_update_new(document, cltape_diff_report_json(report));
        cltape_print_json(document);
    } else if (reduction.calls) {
        print_reduction(session, found, &reduction);
    }
    if (!is_finished)
        return CLTAPE_SESSION_FAILED;
    if (!reduction.calls)
        explain_failure(found, &reduction);
    return reduction.calls ? CLTAPE_EXIT_OK : CLTAPE_EXIT_DIFFERENT;
}

static int run(char **operands)
{
    return cltape_session_run(minimize, operands);
}

const struct cltape_command cltape_minimize_command = {
    .name = "minimize",
    .operands = "TRACE --good TARGET [--bad TARGET] -o FILE",
    .summary = "Make the smallest trace that still shows a difference between two targets.",
    .examples =
        "  cltape minimize bug.cltape --good pocl.icd --bad gpu -o small.cltape\n"
        "  cltape minimize bug.cltape --good pocl.icd --bad gpu -o small.cltape --reduce-source\n"
        "  cltape minimize deep.cltape --good pocl.icd -o small.cltape\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
