#include "analysis/export/reproducer.h"
#include "analysis/reports/dump.h"
#include "cli/options.h"
#include "common/installation.h"
#include "common/output.h"

static char *folder, *timeline, *target_text;

static const GOptionEntry options[] = {
    {"c", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Write a C program into this new folder", "DIR"},
    {"timeline", 0, 0, G_OPTION_ARG_FILENAME, &timeline, "Write Trace Event JSON, for Perfetto",
     "FILE"},
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Replay here to learn the outputs' types, not on the device most like the recorded one",
     "TARGET"},
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_TIMEOUT_OPTION,
    CLTAPE_SANDBOX_OPTION,
    CLTAPE_OPT_IN_QUIRK_OPTIONS,
    CLTAPE_JSON_OPTION,
    {0},
};

static bool write_timeline(const char *trace, struct cltape_error *error)
{
    g_autoptr(cltape_output_file) file =
        cltape_output_file_begin(timeline, CLTAPE_FILE_TIMELINE, 0, error);
    return file && cltape_timeline_write(trace, cltape_output_file_stream(file), error) &&
           cltape_output_file_commit(file, error);
}

static void report(const struct cltape_export *export)
{
    for (guint i = 0; i < export->warnings->len; i++)
        cltape_say("warning: %s", (const char *)export->warnings->pdata[i]);
    if (cltape_wants_json) {
        cltape_print_json(json_pack("{so so so so}", "folder", cltape_json_text(folder), "timeline",
                                    cltape_json_text(timeline), "outputs_checked",
                                    cltape_json_count(export->outputs), "warnings",
                                    cltape_json_texts(export->warnings)));
        return;
    }
    g_autofree char *word = folder ? cltape_shell_word(folder) : NULL;
    if (folder)
        cltape_print("wrote %s, which checks %" PRIu64
                     " output%s; run it with: cd %s && cc *.c -lOpenCL -lm && ./a.out\n",
                     folder, COUNTED(export->outputs), word);
    if (timeline)
        cltape_print("wrote %s; open it at https://ui.perfetto.dev\n", timeline);
}

static int write_all(struct cltape_session *session, char **operands)
{
    g_autofree char *kit = cltape_installed_path(CLTAPE_DATA_DIR "/export");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    struct cltape_export export = {folder, kit, target_text, warnings, 0};
    if ((timeline &&
         !cltape_output_file_check(timeline, CLTAPE_FILE_TIMELINE, operands[0], &session->error)) ||
        (folder && !cltape_export_reproducer(session, &export)) ||
        (timeline && !write_timeline(operands[0], &session->error)))
        return CLTAPE_SESSION_FAILED;
    report(&export);
    return CLTAPE_EXIT_OK;
}

static int run(char **operands)
{
    if (folder || timeline)
        return cltape_session_run(write_all, operands);
    return CLTAPE_REFUSE("say what to write: --c DIR for a C program, or --timeline FILE");
}

const struct cltape_command cltape_export_command = {
    .name = "export",
    .operands = "TRACE --c DIR | --timeline FILE",
    .summary = "Write a trace as a standalone C program, or as a timeline.",
    .examples = "  cltape export small.cltape --c reproducer\n"
                "  cltape export app.cltape --timeline app.json\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
