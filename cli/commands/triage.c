#include "analysis/triage/triage.h"
#include "cli/check_report.h"
#include "cli/diff_report.h"
#include "cli/options.h"
#include "cli/reduction_report.h"
#include "cli/replay_report.h"
#include "common/installation.h"

static char *folder;
static gboolean wants_no_reduction;

static const GOptionEntry options[] = {
    {"good", 0, 0, G_OPTION_ARG_FILENAME, &cltape_flags.targets[CLTAPE_GOOD],
     "A target that you take to be right", "TARGET"},
    {"bad", 0, 0, G_OPTION_ARG_FILENAME, &cltape_flags.targets[CLTAPE_BAD],
     "A target that you suspect (default: the recording, or any installed driver)", "TARGET"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "Write the report into this new folder",
     "DIR"},
    CLTAPE_EFFORT_OPTION,
    {"no-reduce", 0, 0, G_OPTION_ARG_NONE, &wants_no_reduction,
     "Leave the kernel's source as it is", NULL},
    CLTAPE_REPEAT_OPTION("Try up to N times, for a difference that does not always show"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_SESSION_OPTIONS,
    {0},
};

/* A fault of the program may be found where nothing differs. */
static json_t *first_json(struct cltape_triage *triage)
{
    if (triage->found) {
        g_autoptr(cltape_diff_report) report = cltape_diff_report_create(
            triage->session, g_memdup2(triage->found, sizeof *triage->found));
        return report ? cltape_diff_report_first_json(report) : NULL;
    }
    const struct cltape_fault *fault = cltape_check_first_fault(triage->check);
    if (!fault)
        return json_null();
    struct cltape_difference first = {fault->call, .object = fault->object};
    g_strlcpy(first.function, fault->function, sizeof first.function);
    g_strlcpy(first.kernel, fault->kernel ? fault->kernel : "", sizeof first.kernel);
    g_strlcpy(first.message, fault->message, sizeof first.message);
    return cltape_difference_json(&first);
}

static bool print_json(struct cltape_triage *triage)
{
    json_t *first = first_json(triage);
    if (!first)
        return false;
    const struct cltape_voter *fallback = triage->cure.fallback;
    const struct cltape_json_member members[] = {
        {"trace", cltape_json_text(triage->session->prescan->path)},
        {"folder", cltape_json_text(folder)},
        {"blame", json_string(cltape_blame_names[triage->blame])},
        {"culprit", cltape_json_text(cltape_triage_culprit(triage))},
        {"conclusion", cltape_json_text(triage->conclusion)},
        {"first", first},
        {"evidence", cltape_json_texts(triage->evidence)},
        {"workaround", cltape_json_text(triage->cure.sentence)},
        {"fallback", cltape_json_text(fallback ? fallback->target : NULL)},
        {"source", cltape_reduction_code_json(&triage->reduction)},
        {"check", cltape_check_json(triage->check)},
        {"record_command", cltape_json_text(triage->record_command)},
        {"notes", cltape_json_texts(triage->notes)},
    };
    cltape_print_json(cltape_json_object(members, G_N_ELEMENTS(members)));
    return true;
}

static void print_cure(const struct cltape_triage *triage)
{
    const struct cltape_cure *cure = &triage->cure;
    g_autofree char *path = g_build_filename(folder, "workaround.ini", NULL),
                    *rules = cltape_shell_word(path),
                    *fallback = cure->fallback ? cltape_shell_word(cure->fallback->target) : NULL;
    cltape_print("workaround: %s\n  to use it: --quirks %s%s%s\n", cure->sentence, rules,
                 fallback ? " --fallback " : "", fallback ? fallback : "");
}

static int exit_status(const struct cltape_triage *triage)
{
    if (triage->blame == CLTAPE_BLAME_NONE || triage->blame == CLTAPE_BLAME_ROUNDING)
        return CLTAPE_EXIT_OK;
    return triage->is_judged ? CLTAPE_EXIT_DIFFERENT : CLTAPE_EXIT_UNSUPPORTED;
}

static void print_text(const struct cltape_triage *triage)
{
    cltape_print("%s: ", triage->session->prescan->path);
    cltape_print_in(triage->blame == CLTAPE_BLAME_UNKNOWN ? CLTAPE_TONE_ODD
                    : exit_status(triage)                 ? CLTAPE_TONE_BAD
                                                          : CLTAPE_TONE_GOOD,
                    cltape_blame_names[triage->blame]);
    cltape_print("\n%s\n", triage->conclusion);
    for (guint i = 0; i < triage->evidence->len; i++)
        cltape_print("  - %s\n", (const char *)triage->evidence->pdata[i]);
    if (triage->record_command)
        cltape_print("this recording would tell more: %s\n", triage->record_command);
    if (triage->cure.rule)
        print_cure(triage);
    cltape_print("wrote %s: README.md, report.html%s%s%s\n", folder,
                 triage->blame == CLTAPE_BLAME_DRIVER ? ", small.cltape" : "",
                 triage->has_reproducer ? ", reproducer/" : "",
                 triage->cure.rule ? ", workaround.ini" : "");
    cltape_reduction_print_code(&triage->reduction);
    cltape_print_each("note", cltape_json_texts(triage->notes));
}

static int hunt(struct cltape_session *session, G_GNUC_UNUSED char **operands)
{
    g_autofree char *kit = cltape_installed_path(CLTAPE_DATA_DIR "/export");
    struct cltape_triage_request request = {cltape_flags.targets, folder, kit, 0};
    if (!wants_no_reduction && !cltape_flags_effort(&request.seconds, &session->error))
        return CLTAPE_SESSION_FAILED;
    g_autoptr(cltape_triage) triage = cltape_triage_run(session, request);
    if (!triage || (cltape_wants_json && !print_json(triage)))
        return CLTAPE_SESSION_FAILED;
    if (!cltape_wants_json)
        print_text(triage);
    return triage->interruption ? CLTAPE_EXIT_BY_SIGNAL + triage->interruption
                                : exit_status(triage);
}

static int run(char **operands)
{
    if (cltape_flags.effort && wants_no_reduction)
        return CLTAPE_REFUSE("--effort and --no-reduce contradict each other; give one");
    return folder ? cltape_session_run(hunt, operands)
                  : CLTAPE_REFUSE("name the folder to write, as in -o report");
}

const struct cltape_command cltape_triage_command = {
    .name = "triage",
    .operands = "TRACE [--good TARGET] [--bad TARGET] -o DIR",
    .summary = "Find out whether a result is wrong, whose fault that is and what cures it, and "
               "write the bug report.",
    .examples = "  cltape triage bug.cltape -o report\n"
                "  cltape triage bug.cltape --good pocl.icd --bad gpu -o report\n"
                "  cltape triage deep.cltape --good pocl.icd -o report\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
