#include "cli/system.h"

#include "analysis/text/text.h"

#ifndef _WIN32
#include "cli/options.h"
#endif

static const GOptionEntry options[] = {
#ifndef _WIN32
    CLTAPE_QUIRK_OPTIONS,
#endif
    CLTAPE_JSON_OPTION,
    {0},
};

/* Returns the date in UTC, or NULL if the number is no date. */
static char *date_text(uint64_t unix_time)
{
    g_autoptr(GDateTime) date = unix_time && unix_time <= INT64_MAX
                                    ? g_date_time_new_from_unix_utc((gint64)unix_time)
                                    : NULL;
    return date ? g_date_time_format_iso8601(date) : NULL;
}

static json_t *devices_json(const GArray *devices)
{
    json_t *list = json_array();
    for (guint i = 0; i < devices->len; i++) {
        const struct cltape_device_identity *device =
            &g_array_index(devices, struct cltape_device_identity, i);
        json_array_append_new(
            list, json_pack("{so so ss so so so so}", "name", cltape_json_text(device->name),
                            "vendor", cltape_json_text(device->vendor), "type", device->type,
                            "version", cltape_json_text(device->version), "driver_version",
                            cltape_json_text(device->driver), "platform",
                            cltape_json_text(device->platform), "platform_version",
                            cltape_json_text(device->platform_version)));
    }
    return list;
}

static json_t *in_flight_json(const GArray *calls)
{
    json_t *list = json_array();
    for (guint i = 0; i < calls->len; i++) {
        const struct cltape_call_in_flight *call =
            &g_array_index(calls, struct cltape_call_in_flight, i);
        json_array_append_new(list, json_pack("{sI sI so so}", "call", (json_int_t)call->call,
                                              "thread", (json_int_t)call->thread, "function",
                                              cltape_json_text(call->function), "kernel",
                                              cltape_json_text(call->kernel)));
    }
    return list;
}

static char *describe_files(const GPtrArray *paths)
{
    const guint most_shown = 3;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u included file%s from the user's disk:", COUNTED(paths->len));
    for (guint i = 0; i < MIN(paths->len, most_shown); i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", (char *)paths->pdata[i]);
    return g_string_free(g_string_append(text, paths->len > most_shown ? ", ..." : ""), false);
}

/* Lists what the trace gives away, for somebody who is about to send it. */
static GPtrArray *list_private_contents(const struct cltape_summary *summary)
{
    const struct cltape_totals *totals = &summary->file.totals;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *size = cltape_size_text(totals->input_bytes + totals->output_bytes);
    g_ptr_array_add(
        lines, g_strdup("the command line, the driver's settings, and every call's arguments"));
    if (summary->programs)
        g_ptr_array_add(lines,
                        g_strdup_printf("the source code or binaries of %" PRIu64 " program%s",
                                        COUNTED(summary->programs)));
    if (summary->included_files->len)
        g_ptr_array_add(lines, describe_files(summary->included_files));
    if (totals->input_bytes || totals->output_bytes)
        g_ptr_array_add(lines,
                        g_strdup_printf("%s of the program's data, such as the pictures that it "
                                        "worked on; whoever has the trace can see them",
                                        size));
    if (summary->is_deep)
        g_ptr_array_add(lines, g_strdup("the result of each step in between, and what the device's "
                                        "memory happened to hold where a step left it unwritten"));
    return lines;
}

static void print_json(const struct cltape_summary *summary, json_t *quirks)
{
    g_autofree char *date = date_text(summary->unix_time);
    g_autoptr(GPtrArray) contents = list_private_contents(summary);
    const struct cltape_totals *totals = &summary->file.totals;
    const struct cltape_json_member members[] = {
        {"command", cltape_json_texts(summary->command)},
        {"process_id", cltape_json_count(summary->process_id)},
        {"settings", cltape_json_texts(summary->settings)},
        {"system", cltape_json_text(summary->system)},
        {"recorded_at", cltape_json_text(date)},
        {"recorder", cltape_json_text(summary->recorder)},
        {"devices", devices_json(summary->devices)},
        {"deep", json_boolean(summary->is_deep)},
        {"portable", json_boolean(summary->portable_to)},
        {"portable_to", cltape_json_text(summary->portable_to)},
        {"calls", cltape_json_count(totals->calls)},
        {"failed", cltape_json_count(totals->failed)},
        {"failed_later", cltape_json_count(summary->failed_later)},
        {"probes", cltape_json_count(totals->probes)},
        {"threads", cltape_json_count(totals->threads)},
        {"duration_ns", cltape_json_count(totals->time_ns)},
        {"programs", cltape_json_count(summary->programs)},
        {"included_files", cltape_json_count(summary->included_files->len)},
        {"included_paths", cltape_json_texts(summary->included_files)},
        {"kernels", cltape_json_count(summary->kernels)},
        {"launches", cltape_json_count(totals->launches)},
        {"memory_objects", cltape_json_count(totals->memory_objects)},
        {"input_bytes", cltape_json_count(totals->input_bytes)},
        {"output_bytes", cltape_json_count(totals->output_bytes)},
        {"format_version", cltape_json_count(summary->file.version)},
        {"file_size", cltape_json_count(summary->file.file_size)},
        {"data_size", cltape_json_count(summary->file.data_size)},
        {"contains", cltape_json_texts(contents)},
        {"complete", json_boolean(summary->file.complete)},
        {"ended", cltape_json_text(summary->ended)},
        {"in_flight", in_flight_json(summary->in_flight)},
        {"needs", cltape_json_texts(summary->needs)},
        {"tied_to_driver", json_boolean(summary->tied_to_driver)},
        {"warnings", cltape_json_texts(summary->warnings)},
        {"cut", cltape_json_text(summary->cut)},
        {"changes", cltape_json_texts(summary->changes)},
        {"quirks", json_incref(quirks)},
    };
    cltape_print_json(cltape_json_object(members, G_N_ELEMENTS(members)));
}

CLTAPE_PRINTF(2, 3)
static void print_line(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cltape_print("%-10s %s\n", label, g_strdelimit(text, "\n", ' '));
}

static void print_list(const char *label, const GPtrArray *texts, const char *separator)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < texts->len; i++)
        g_string_append_printf(line, "%s%s", i ? separator : "", (char *)texts->pdata[i]);
    if (texts->len)
        print_line(label, "%s", line->str);
}

static void print_origin(const struct cltape_summary *summary)
{
    g_autofree char *date = date_text(summary->unix_time);
    print_list("Program", summary->command, " ");
    if (date)
        print_line("Recorded", "%s on %s, by cltape %s", date, summary->system, summary->recorder);
    print_list("Settings", summary->settings, " ");
    for (guint i = 0; i < summary->devices->len; i++) {
        const struct cltape_device_identity *device =
            &g_array_index(summary->devices, struct cltape_device_identity, i);
        print_line("Device", "%s (%s)", device->name, device->type);
        print_line("", "%s, driver %s, %s", device->platform, device->driver, device->version);
    }
    if (!summary->devices->len)
        print_line("Device", "none was used");
    if (summary->is_deep)
        print_line("Deep", "it has what each launch did to memory");
    if (summary->portable_to)
        print_line("Portable", "the program saw only what its device shares with %s",
                   summary->portable_to);
    if (summary->cut)
        print_line("Cut", "%s", summary->cut);
    for (guint i = 0; i < summary->changes->len; i++)
        print_line("Changed", "%s", (char *)summary->changes->pdata[i]);
}

static void print_counts(const struct cltape_summary *summary)
{
    const struct cltape_totals *totals = &summary->file.totals;
    print_line("Calls", "%" PRIu64 " on %" PRIu64 " thread%s, over %.3f s", totals->calls,
               COUNTED(totals->threads), (double)totals->time_ns / 1e9);
    uint64_t failed = totals->failed + summary->failed_later;
    print_line("Failed", "%" PRIu64 ", besides %" PRIu64 " routine probe%s%s", failed,
               COUNTED(totals->probes), failed ? "; 'cltape errors' gives the causes" : "");
    print_line("Code", "%" PRIu64 " program%s, %" PRIu64 " included file%s, %" PRIu64 " kernel%s",
               COUNTED(summary->programs), COUNTED((uint64_t)summary->included_files->len),
               COUNTED(summary->kernels));
    print_line("Launches", "%" PRIu64, totals->launches);

    g_autofree char *sent = cltape_size_text(totals->input_bytes);
    g_autofree char *fetched = cltape_size_text(totals->output_bytes);
    g_autofree char *file_size = cltape_size_text(summary->file.file_size);
    g_autofree char *data_size = cltape_size_text(summary->file.data_size);
    print_line("Memory", "%" PRIu64 " object%s; the host gave %s, and got %s back",
               COUNTED(totals->memory_objects), sent, fetched);
    print_line("File", "%s, format %" PRIu32 "; its bulk data unpacks to %s", file_size,
               summary->file.version, data_size);

    g_autoptr(GPtrArray) contents = list_private_contents(summary);
    for (guint i = 0; i < contents->len; i++)
        print_line(i ? "" : "Contains", "%s", (char *)contents->pdata[i]);
}

static void print_outcome(const struct cltape_summary *summary)
{
    print_line("Ended", "%s", summary->ended);
    for (guint i = 0; i < summary->in_flight->len; i++) {
        const struct cltape_call_in_flight *call =
            &g_array_index(summary->in_flight, struct cltape_call_in_flight, i);
        g_autofree char *name = cltape_call_title(call->call, call->function, call->kernel);
        print_line("", "%s never returned", name);
    }
    print_list("Needs", summary->needs, ", ");
    for (guint i = 0; i < summary->warnings->len; i++)
        print_line("Warning", "%s", (char *)summary->warnings->pdata[i]);
}

static int run(char **operands)
{
    struct cltape_error error;
    g_autoptr(cltape_summary) summary = cltape_summary_create(operands[0], &error);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    json_t *quirks = summary ? cltape_system_recorded_quirks(summary, lines, &error) : NULL;
    if (!quirks)
        return cltape_refuse(&error);
    if (cltape_wants_json) {
        print_json(summary, quirks);
    } else {
        print_origin(summary);
        print_counts(summary);
        print_outcome(summary);
        for (guint i = 0; i < lines->len; i++)
            print_line("Quirk", "%s", (char *)lines->pdata[i]);
    }
    json_decref(quirks);
    return CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_info_command = {
    .name = "info",
    .operands = "TRACE",
    .summary = "Say what a trace holds, how it ended, and what limits its portability.",
    .examples = "  cltape info app.cltape\n"
                "  cltape info app.cltape --json\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
