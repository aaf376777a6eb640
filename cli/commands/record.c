#include "cli/live_options.h"
#include "cli/system.h"
#include "common/installation.h"
#include "format/trace/file_kind.h"
#include "model/composing/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_LIMIT = 1000
};

static char *output, *outputs, *max_size, *last_size, *start_after;
static gboolean from_source, watch_host_ptr, syncs, is_paused;

static struct cltape_named_kernels named_kernels;
static bool is_deep;

/* Names may stand between commas or spaces, and the option may come several times. */
static gboolean take_deep(G_GNUC_UNUSED const char *option, const char *list,
                          G_GNUC_UNUSED void *unused, GError **error)
{
    static size_t size, count;
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", ", \t\r\n\"'", 0);
    for (char **name = names; *name; name++) {
        size_t length = strlen(*name);
        if (length && (++count > CLTAPE_MOST_NAMED_KERNELS ||
                       size + length + 2 > sizeof named_kernels.names)) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "--deep takes at most %d kernels, with %d characters in all; name fewer",
                        CLTAPE_MOST_NAMED_KERNELS, CLTAPE_NAMED_KERNELS_SIZE);
            return false;
        }
        memcpy(named_kernels.names + size, *name, length);
        size += length + (length > 0);
    }
    return is_deep = true;
}

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write the trace to FILE (default: a new file named after the program)", "FILE"},
    CLTAPE_PORTABLE_OPTION,
    {"deep", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
     G_GNUC_EXTENSION(void *) take_deep,
     "Also keep what each launch did; with =KERNELS, all of those kernels' inputs and results",
     "KERNELS"},
    {"from-source", 0, 0, G_OPTION_ARG_NONE, &from_source,
     "Refuse cached binaries, so that the program builds from its sources", NULL},
    {"watch-host-ptr", 0, 0, G_OPTION_ARG_NONE, &watch_host_ptr,
     "Watch for unmapped writes to CL_MEM_USE_HOST_PTR memory at any cost, on any device", NULL},
    {"sync", 0, 0, G_OPTION_ARG_NONE, &syncs,
     "Put each launch on the disk before it runs, for a bug that takes the machine down", NULL},
    {"outputs", 0, 0, G_OPTION_ARG_FILENAME, &outputs,
     "Store what the program reads back in full (default), or as hashes for an exact comparison",
     "full|hash"},
    {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &max_size,
     "Stop recording before a trace outgrows SIZE, such as 500M; the program runs on", "SIZE"},
    {"last", 0, 0, G_OPTION_ARG_FILENAME, &last_size,
     "Keep only the end of the run, within about SIZE and a snapshot of the device's memory",
     "SIZE"},
    {"start-after", 0, 0, G_OPTION_ARG_FILENAME, &start_after,
     "Begin the trace after so many launches", "LAUNCHES"},
    {"paused", 0, 0, G_OPTION_ARG_NONE, &is_paused,
     "Begin the trace when you press Enter, or on Linux send SIGUSR1", NULL},
    CLTAPE_LIVE_OPTIONS,
    {0},
};

/* The trace that was at the output path before this run. It is NULL once a new one has replaced
 * it. */
static const char *older_trace;

static void warn_of_older_trace(void)
{
    if (older_trace)
        cltape_say("warning: %s is an older trace, not one of this run; it was left as it was",
                   older_trace);
    older_trace = NULL;
}

static void print_report(const struct cltape_record_report *report)
{
    if (older_trace && g_str_equal(report->path, older_trace))
        older_trace = NULL;
    g_autofree char *size = cltape_size_text(report->file_size);
    switch (report->kind) {
    case CLTAPE_REPORT_WRITTEN:
        cltape_say("wrote %s (%s, %" PRIu64 " calls, %" PRIu64 " failed)", report->path, size,
                   report->calls, report->failed_calls);
        break;
    case CLTAPE_REPORT_STILL_WRITING:
        cltape_say("still writing %s: it is finished when its process ends", report->path);
        break;
    case CLTAPE_REPORT_WAITING:
        cltape_say("waiting for the processes that the program started; Ctrl-C ends the recording");
        break;
    case CLTAPE_REPORT_PAUSED:
        cltape_say("the recording is paused; press Enter%s to start it", report->text);
        break;
    case CLTAPE_REPORT_STARTED:
        cltape_say("recording");
        break;
    case CLTAPE_REPORT_TIED:
        cltape_say("warning: %s is tied to one driver: %s. Record again with --from-source; if the "
                   "program cannot do without its binaries, delete its kernel cache first",
                   report->path, report->text);
        break;
    case CLTAPE_REPORT_GAP:
        cltape_say("warning: %s cannot be replayed in full: %s", report->path, report->text);
        break;
    case CLTAPE_REPORT_DOUBT:
        cltape_say("warning: a replay of %s that differs will decide nothing: %s", report->path,
                   report->text);
        break;
    case CLTAPE_REPORT_REFUSED:
        cltape_say("warning: %s lacks kernels: %s refused the program's binaries, and it "
                   "built no source instead. Delete its kernel cache and record again; if it ships "
                   "only binaries, record without that option and replay on the same driver",
                   report->path, cltape_live_flags.is_portable ? "--portable" : "--from-source");
        break;
    case CLTAPE_REPORT_UNRECORDED:
        cltape_say("warning: %s %s", report->path, report->text);
        warn_of_older_trace();
        break;
    case CLTAPE_REPORT_PROBLEM:
        cltape_say("warning: %s %s", report->path, report->text);
        break;
    }
}

static char *default_output(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    if (g_str_has_suffix(name, ".exe"))
        *strrchr(name, '.') = '\0';
    g_autofree char *path = g_strconcat(name, ".cltape", NULL);
    /* On Windows, GLib has a heap of its own. */
    char *numbered = g_file_test(path, G_FILE_TEST_EXISTS) ? cltape_numbered_path(path) : NULL;
    char *output_path = g_strdup(numbered ? numbered : path);
    free(numbered);
    return output_path;
}

/* As in GNU tools, MB is a million bytes, and M or MiB is 2^20. */
static bool parse_size(const char *text, uint64_t *size)
{
    static const char prefixes[] = "kmgt";
    char *end;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_ascii_strdown(end, -1));
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    const char *suffix = prefix ? unit + 1 : unit;
    bool is_decimal = g_str_equal(suffix, "b");
    if (prefix)
        number *= pow(is_decimal ? 1000 : 1024, (double)(prefix - prefixes + 1));
    if (!(number >= SMALLEST_LIMIT && number < (double)INT64_MAX))
        return false;
    *size = (uint64_t)number;
    return !*suffix || is_decimal || (prefix && g_str_equal(suffix, "ib"));
}

static bool read_size(const char *option, const char *text, uint64_t *size,
                      struct cltape_error *error)
{
    return !text || parse_size(text, size) ||
           CLTAPE_FAIL(error, "%s takes a size of at least 1K, such as 500M or 2GB, not '%s'",
                       option, text);
}

static bool read_options(struct cltape_record_request *request, struct cltape_error *error)
{
    request->hashes_outputs = g_strcmp0(outputs, "hash") == 0;
    if (outputs && !request->hashes_outputs && !g_str_equal(outputs, "full"))
        return CLTAPE_FAIL(error, "--outputs takes full or hash, not '%s'", outputs);
    if (max_size && last_size)
        return CLTAPE_FAIL(error,
                           "--max-size keeps the beginning of a run, and --last its end; give "
                           "only one of them");
    if (start_after && is_paused)
        return CLTAPE_FAIL(error,
                           "--start-after and --paused both say when to begin; give only one "
                           "of them");
    guint64 launches = 0;
    if (start_after &&
        !g_ascii_string_to_unsigned(g_strstrip(start_after), 10, 0, G_MAXINT64, &launches, NULL))
        return CLTAPE_FAIL(
            error, "--start-after takes a number of launches, such as 5000, not '%s'", start_after);
    request->start_after = launches;
    return read_size("--max-size", max_size, &request->max_size, error) &&
           read_size("--last", last_size, &request->last_size, error);
}

static int run(char **command)
{
    g_autofree char *libraries = cltape_installed_path(CLTAPE_LIBRARY_DIR);
    g_autofree char *path = output ? g_steal_pointer(&output) : default_output(command[0]);
    struct cltape_record_request request = {
        .command = command,
        .output = path,
        .library_folder = libraries,
        .from_source = from_source,
        .watch_host_ptr = watch_host_ptr,
        .syncs = syncs,
        .deep = is_deep ? &named_kernels : NULL,
        .report = print_report,
        .is_paused = is_paused,
        .open_section = cltape_section_open,
        .join_sections = cltape_sections_join,
    };
    struct cltape_record_result result;
    struct cltape_error error;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && cltape_file_kind_of(path) == CLTAPE_FILE_TRACE)
        older_trace = path;
    if (!read_options(&request, &error) || !cltape_live_flags_profile(&request.profile, &error) ||
        (cltape_live_flags_have_rules() && !cltape_live_flags_export(libraries, &error)) ||
        !cltape_record(&request, &result, &error))
        return cltape_refuse(&error);
    if (result.lost_collector)
        cltape_say("warning: the collector was killed, so %s may be cut short or missing", path);
    else if (!result.has_traces)
        cltape_say("nothing was recorded: %s made no OpenCL call that cltape could see: %s",
                   command[0], cltape_system_why_unrecorded(command[0], &result));
    if (!result.lost_collector)
        warn_of_older_trace();
    if (cltape_live_flags.is_portable && result.has_traces && result.exit_status)
        cltape_say("%s failed; if it works without --portable, it needs something that this hides, "
                   "such as doubles. --portable=TARGET hides only what that target lacks",
                   command[0]);
    if (result.has_descendants)
        cltape_say("processes that %s started are still running; their OpenCL calls are recorded "
                   "in the background",
                   command[0]);
    return result.exit_status;
}

const struct cltape_command cltape_record_command = {
    .name = "record",
    .operands = "-- COMMAND [ARG...]",
    .summary = "Run an unmodified program and write its trace.",
    .examples = "  cltape record -o bug.cltape -- darktable-cli in.raw out.jpg\n"
                "  cltape record --portable -- hashcat -m 0 -a 3 hashes.txt\n"
                "  cltape record --portable --deep=demosaic,denoise -- ./editor\n"
                "  cltape record --last 200M -o end.cltape -- darktable\n"
                "  cltape record --from-source -- python3 filter.py\n"
                "  cltape record --outputs=hash --max-size 2G -- ./server\n",
    .operand_count = 1,
    .takes_more_operands = true,
    .options_come_first = true,
    .options = options,
    .run = run,
};
