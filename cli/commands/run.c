#include "cli/live_options.h"
#include "common/installation.h"
#include "format/base/hash.h"
#include "live/variables.h"
#include "recorder/record.h"

static const GOptionEntry options[] = {CLTAPE_LIVE_OPTIONS, CLTAPE_PORTABLE_OPTION, {0}};

static void print_report(const struct cltape_record_report *report)
{
    if (report->kind == CLTAPE_REPORT_PROBLEM)
        cltape_say("warning: rules reach a program as the recorder does, and %s %s", report->path,
                   report->text);
}

/* The tag is the same in every run, so the program can keep a cache of binaries for the profile. */
static bool export_profile(struct cltape_error *error)
{
    const struct cltape_portable_profile *given;
    if (!cltape_live_flags_profile(&given, error))
        return false;
    if (!given)
        return true;
    struct cltape_portable_profile profile = *given;
    profile.cache_tag = (uint32_t)cltape_hash(given, sizeof *given).low;
    g_autofree char *text = g_base64_encode((const void *)&profile, sizeof profile);
    return g_setenv(CLTAPE_PROFILE_VARIABLE, text, true);
}

static int run(char **command)
{
    g_autofree char *libraries = cltape_installed_path(CLTAPE_LIBRARY_DIR);
    struct cltape_record_request request = {
        .command = command, .library_folder = libraries, .report = print_report};
    struct cltape_record_result result;
    struct cltape_error error;
    return export_profile(&error) && cltape_live_flags_export(libraries, &error) &&
                   cltape_run_unrecorded(&request, &result, &error)
               ? result.exit_status
               : cltape_refuse(&error);
}

const struct cltape_command cltape_run_command = {
    .name = "run",
    .operands = "-- COMMAND [ARG...]",
    .summary = "Run an unmodified program with quirk rules that work around its driver's faults.",
    .examples = "  cltape run -- darktable\n"
                "  cltape run --quirks workaround.ini -- ./editor\n"
                "  cltape run --quirks workaround.ini --fallback cpu -- ./editor\n"
                "  cltape run --build-options=-cl-opt-disable -- python3 filter.py\n",
    .operand_count = 1,
    .takes_more_operands = true,
    .options_come_first = true,
    .options = options,
    .run = run,
};
