/* A report is a title at the margin, and indented lines after it:
 *
 *     Invalid write of size 4 at global memory address 0x2000000000fa0
 *         Kernel: tile
 *         Entity: Global(1000,0,0) Local(40,0,0) Group(15,0,0)
 *           store i32 -1, i32 addrspace(1)* %arrayidx, align 4, !dbg !21
 *         At line 3 (column 40) of input.cl:
 *           o[get_global_id(0)] = -1;
 */
#include "replayer/oclgrind/reports.h"

#include "model/programs/include_root.h"
#include "replayer/targets/target.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AWAITED "cltape waits for this line"

/* Its package has no .icd file, so that programs do not pick it by accident. */
char *cltape_oclgrind_library(void)
{
    g_autofree char *program = g_find_program_in_path("oclgrind");
    g_autofree char *folder = program ? g_path_get_dirname(program) : NULL;
    g_autoptr(GPtrArray) libraries =
        folder ? cltape_list_matches(folder, "../{lib,lib64}/{oclgrind/,}liboclgrind-rt-icd.so")
               : NULL;
    return libraries && libraries->len ? g_strdup(libraries->pdata[0]) : NULL;
}

bool cltape_reports_are_alike(const struct cltape_oclgrind_report *first,
                              const struct cltape_oclgrind_report *second)
{
    for (size_t i = 0; i < G_N_ELEMENTS(first->sites); i++)
        if (first->sites[i].line != second->sites[i].line ||
            first->sites[i].action != second->sites[i].action ||
            !g_str_equal(first->sites[i].file, second->sites[i].file))
            return false;
    return first->kind == second->kind && first->space == second->space &&
           g_str_equal(first->kernel, second->kernel);
}

void cltape_report_sanitise(struct cltape_oclgrind_report *report)
{
    report->kind %= CLTAPE_REPORT_KIND_COUNT;
    report->space %= CLTAPE_REPORT_SPACE_COUNT;
    report->title[sizeof report->title - 1] = report->kernel[sizeof report->kernel - 1] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(report->sites); i++) {
        report->sites[i].action %= CLTAPE_SITE_ACTION_COUNT;
        report->sites[i].file[CLTAPE_NAME_SIZE - 1] = '\0';
    }
}

struct cltape_report_listener {
    void (*take)(void *context, struct cltape_oclgrind_report *report);
    void *context;
    FILE *reader;
    int writer;
    GAsyncQueue *reached; /* gets an item for each AWAITED line */

    struct cltape_oclgrind_report report; /* it has no title between reports */
    size_t sites;                         /* of it that are complete */
    bool awaits_cause, skips_source;
};

static const struct {
    const char *pattern;
    enum cltape_oclgrind_report_kind kind;
} titles[] = {
    {"OCLGRIND FATAL ERROR*", CLTAPE_REPORT_FATAL},
    {"Invalid read of size *", CLTAPE_REPORT_INVALID_READ},
    {"Invalid write of size *", CLTAPE_REPORT_INVALID_WRITE},
    {"Invalid read from write-only buffer", CLTAPE_REPORT_FORBIDDEN_READ},
    {"Invalid write to read-only buffer", CLTAPE_REPORT_FORBIDDEN_WRITE},
    {"* is not aligned to the pointed type", CLTAPE_REPORT_MISALIGNED},
    {"Unaligned address on *", CLTAPE_REPORT_MISALIGNED},
    {"Index (*) exceeds static array size *", CLTAPE_REPORT_ARRAY_INDEX},
    {"* data race at *", CLTAPE_REPORT_RACE},
    {"Work-group divergence detected *", CLTAPE_REPORT_DIVERGENCE},
};

/* Returns the number that follows some words in a line, or 0. */
static uint64_t number_after(const char *line, const char *words, unsigned base)
{
    const char *found = strstr(line, words);
    return found ? g_ascii_strtoull(found + strlen(words), NULL, base) : 0;
}

static void read_title(struct cltape_oclgrind_report *report, const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(titles) && !report->kind; i++)
        if (g_pattern_match_simple(titles[i].pattern, line))
            report->kind = titles[i].kind;
    report->space = strstr(line, " local memory")     ? CLTAPE_IN_LOCAL_MEMORY
                    : strstr(line, " private memory") ? CLTAPE_IN_PRIVATE_MEMORY
                                                      : CLTAPE_IN_GLOBAL_MEMORY;
    report->size = number_after(line, " of size ", 10);
    report->address = number_after(line, " address 0x", 16);
    const char *address = strstr(line, " address 0x");
    g_strlcpy(report->title, line,
              MIN(sizeof report->title, address ? (size_t)(address - line) + 1 : SIZE_MAX));
}

static void read_entity(struct cltape_report_site *site, const char *from_local_id)
{
    site->has_item =
        sscanf(from_local_id, "Local(%" SCNu64 ",%" SCNu64 ",%" SCNu64 ") Group(%" SCNu64,
               &site->item[0], &site->item[1], &site->item[2], &site->group) == 4;
}

static enum cltape_report_action action_of(const char *instruction)
{
    const char *callee = strstr(instruction, " @_Z");
    callee = callee ? callee + strspn(callee, " @_Z0123456789") : "";
    if (g_str_has_prefix(callee, "atom"))
        return g_regex_match_simple("^atom(ic)?_(add|sub|inc|dec)", callee, G_REGEX_RAW, 0)
                   ? CLTAPE_SITE_COUNTS
                   : CLTAPE_SITE_UPDATES;
    bool writes = g_str_has_prefix(instruction, "store ") || g_str_has_prefix(callee, "vstore") ||
                  g_str_has_prefix(callee, "write_image") || strstr(instruction, "@llvm.memset");
    return writes ? CLTAPE_SITE_WRITES : CLTAPE_SITE_READS;
}

static void read_place(struct cltape_report_site *site, char *line)
{
    const char *file = strstr(line, ") of ");
    site->line = number_after(line, "At line ", 10);
    line[strlen(line) - 1] = '\0'; /* the colon */
    g_strlcpy(site->file, file ? cltape_include_root_strip(file + strlen(") of ")) : "",
              sizeof site->file);
}

/* `line` is without its tab. */
static void read_detail(struct cltape_report_listener *listener, char *line)
{
    struct cltape_oclgrind_report *report = &listener->report;
    if (listener->sites == G_N_ELEMENTS(report->sites))
        return;
    struct cltape_report_site *site = &report->sites[listener->sites];
    if (g_str_has_prefix(line, "Kernel:")) {
        g_strlcpy(report->kernel, g_strchug(line + strlen("Kernel:")), sizeof report->kernel);
    } else if (g_str_has_prefix(line, "  ")) {
        site->action = action_of(g_strchug(line));
    } else if (g_str_has_prefix(line, "At line ")) {
        read_place(site, line);
        listener->sites++;
        listener->skips_source = true;
    } else if (g_str_has_prefix(line, "Debugging information") ||
               strstr(line, "(location unknown)")) {
        listener->sites++;
    } else if (strstr(line, "Local(")) {
        read_entity(site, strstr(line, "Local("));
    }
}

static void end_report(struct cltape_report_listener *listener)
{
    if (listener->report.kernel[0] || listener->report.kind)
        listener->take(listener->context, &listener->report);
    listener->report = (struct cltape_oclgrind_report){0};
    listener->sites = 0;
}

static void read_line(struct cltape_report_listener *listener, char *line)
{
    bool is_cause = listener->awaits_cause, is_source = listener->skips_source;
    listener->awaits_cause = listener->skips_source = false;
    if (g_str_equal(line, AWAITED)) {
        end_report(listener);
        g_async_queue_push(listener->reached, listener);
    } else if (is_cause) {
        g_strlcpy(listener->report.title, g_strchug(line), sizeof listener->report.title);
    } else if (*line == '\t' && !is_source) {
        read_detail(listener, line + 1);
    } else if (*line != '\t') {
        end_report(listener);
        read_title(&listener->report, line);
        listener->awaits_cause = listener->report.kind == CLTAPE_REPORT_FATAL;
    }
}

static void *read_all(void *data)
{
    struct cltape_report_listener *listener = data;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, listener->reader) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        read_line(listener, line);
    }
    free(line);
    return NULL;
}

struct cltape_report_listener *
cltape_reports_listen(void (*take)(void *context, struct cltape_oclgrind_report *report),
                      void *context)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    struct cltape_report_listener *listener = g_new(struct cltape_report_listener, 1);
    *listener = (struct cltape_report_listener){take, context, fdopen(ends[0], "r"), ends[1],
                                                .reached = g_async_queue_new()};
    /* Each context opens this anew, and would empty a file. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", listener->writer);
    g_setenv("OCLGRIND_LOG", path, true);
    g_thread_unref(g_thread_new("reports", read_all, listener));
    return listener;
}

int cltape_reports_writer(const struct cltape_report_listener *listener)
{
    return listener->writer;
}

void cltape_reports_await(struct cltape_report_listener *listener)
{
    if (dprintf(listener->writer, "\n" AWAITED "\n") > 0)
        g_async_queue_pop(listener->reached);
}
