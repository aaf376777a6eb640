/* Starts the program, and stays until it and its descendants have ended. */
#include "recorder/record.h"

#include "format/base/windows/wide.h"
#include "recorder/collector/layer_list.h"
#include "recorder/collector/output.h"
#include "recorder/collector/sections.h"
#include "recorder/collector/windows/collector.h"
#include "recorder/os/windows/command_line.h"
#include "recorder/os/windows/injection.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    POLL_MS = 10,
    GRACE_MS = 2000,
    LONGEST_VARIABLE = 32767,
    REMOVAL_TRIES = 10,
    REMOVAL_PAUSE_MS = 20,
    MOST_CONSOLE_MEMBERS = 256,
    MOST_INPUT_EVENTS = 512,
    NEEDS_ELEVATION = 740 /* ERROR_ELEVATION_REQUIRED, which MinGW lacks */
};

/* Intercepting a program's calls takes a temporary folder with the layer and the
 * stand-in, and the variable that names the layer. */

struct interception {
    struct cltape_wide_path folder; /* with its last backslash */
    struct cltape_wide_path stand_in, layer;
};

static struct cltape_wide_path join(const wchar_t *folder, const wchar_t *name)
{
    struct cltape_wide_path path;
    swprintf(path.text, CLTAPE_LONGEST_PATH, L"%ls%ls", folder, name);
    return path;
}

/* The loader reads OPENCL_LAYERS in the program's code page, which a short name is sure to fit. */
static bool make_folder(struct interception *interception)
{
    struct cltape_wide_path temporary = {L""};
    GetTempPathW(CLTAPE_LONGEST_PATH, temporary.text);
    GetShortPathNameW(temporary.text, temporary.text, CLTAPE_LONGEST_PATH);
    swprintf(interception->folder.text, CLTAPE_LONGEST_PATH, L"%lscltape-%lx-%llx\\",
             temporary.text, GetCurrentProcessId(), cltape_os_now_ns());
    return CreateDirectoryW(interception->folder.text, NULL);
}

/* Wine loads its own OpenCL.dll in the place of any other, unless it is told not to. Under another
 * name, the stand-in gets calls only by redirecting them. */
static const wchar_t *stand_in_name(void)
{
    const char *overrides = getenv("WINEDLLOVERRIDES");
    bool is_name_taken = cltape_wine_version() && !(overrides && strstr(overrides, "opencl=n"));
    return is_name_taken ? L"" CLTAPE_STANDIN_FILE : L"" CLTAPE_LOADER_FILE;
}

static bool copy_library(const char *folder, const char *name, const wchar_t *copy,
                         struct cltape_error *error)
{
    char path[CLTAPE_LONGEST_PATH];
    snprintf(path, sizeof path, "%s\\%s", folder, name);
    wchar_t *wide = cltape_widen(path);
    bool is_copied = CopyFileW(wide, copy, TRUE) ||
                     CLTAPE_FAIL(error,
                                 "cannot copy %s: %s; unpack the whole zip again, and check that "
                                 "no virus scanner has removed it",
                                 path, cltape_last_error().text);
    /* A copy of a read-only file could not be deleted. */
    SetFileAttributesW(copy, FILE_ATTRIBUTE_NORMAL);
    free(wide);
    return is_copied;
}

static void name_layer(const wchar_t *layer)
{
    static wchar_t list[LONGEST_VARIABLE];
    list[GetEnvironmentVariableW(L"OPENCL_LAYERS", list, LONGEST_VARIABLE)] = L'\0';
    char *before = cltape_narrow(list), *added = cltape_narrow(layer);
    char *after = added ? cltape_layer_list_add(before, added) : NULL;
    wchar_t *wide = after ? cltape_widen(after) : NULL;
    if (wide)
        SetEnvironmentVariableW(L"OPENCL_LAYERS", wide);
    free(wide);
    free(after);
    free(added);
    free(before);
}

bool cltape_name_quirks_layer(const char *library_folder, struct cltape_error *error)
{
    wchar_t *folder = cltape_widen(library_folder);
    struct cltape_wide_path short_folder = {L""};
    GetShortPathNameW(folder, short_folder.text, CLTAPE_LONGEST_PATH);
    free(folder);
    struct cltape_wide_path layer = join(short_folder.text, L"\\" CLTAPE_QUIRKS_FILE);
    if (GetFileAttributesW(layer.text) == INVALID_FILE_ATTRIBUTES)
        return CLTAPE_FAIL(
            error,
            "cannot find " CLTAPE_QUIRKS_FILE
            " in %s; unpack the whole zip again, and check that no virus scanner has removed it",
            library_folder);
    name_layer(layer.text);
    return true;
}

/* A process lets go of its libraries a moment after it has ended. */
static void interception_release(const struct interception *interception)
{
    for (int tries = 0; tries < REMOVAL_TRIES; tries++, Sleep(REMOVAL_PAUSE_MS)) {
        DeleteFileW(interception->stand_in.text);
        DeleteFileW(interception->layer.text);
        if (RemoveDirectoryW(interception->folder.text))
            return;
    }
}

/* Sets the variable in this process, for the program to inherit. */
static bool interception_init(struct interception *interception, const char *library_folder,
                              bool records, struct cltape_error *error)
{
    if (!make_folder(interception))
        return CLTAPE_FAIL(error, "cannot make a temporary folder: %s; set TMP to another folder",
                           cltape_last_error().text);
    interception->stand_in = join(interception->folder.text, stand_in_name());
    interception->layer = join(interception->folder.text, L"" CLTAPE_LAYER_FILE);
    if (!copy_library(library_folder, CLTAPE_STANDIN_FILE, interception->stand_in.text, error) ||
        (records &&
         !copy_library(library_folder, CLTAPE_LAYER_FILE, interception->layer.text, error))) {
        interception_release(interception);
        return false;
    }
    if (records)
        name_layer(interception->layer.text);
    return true;
}

static atomic_uint interruptions;

/* The program shares the console, and gets the event itself. When the console closes, this process
 * lives until the handler returns, or for a few seconds. */
static BOOL WINAPI note_interruption(DWORD event)
{
    interruptions++;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

/* Returns the end of our own command line as it was typed, because programs differ in how they
 * split it into words. */
static wchar_t *programs_command_line(char *const *command)
{
    char *line = cltape_narrow(GetCommandLineW());
    if (!line)
        return NULL;
    struct cltape_buffer words = {0};
    const char *ahead = line, *start = line;
    for (char *const *word = command; *word; word++)
        ahead = cltape_command_line_take(ahead, ahead == line, &words);
    while (*ahead) {
        ahead = cltape_command_line_take(ahead, false, &words);
        start = cltape_command_line_take(start, start == line, &words);
    }
    wchar_t *wide = cltape_widen(start);
    cltape_buffer_release(&words);
    free(line);
    return wide;
}

static bool create_suspended(char *const *command, PROCESS_INFORMATION *program,
                             struct cltape_error *error)
{
    STARTUPINFOW startup;
    GetStartupInfoW(&startup);
    wchar_t *line = programs_command_line(command);
    bool is_created =
        CreateProcessW(NULL, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup,
                       program) ||
        CLTAPE_FAIL(error, "cannot run %s: %s; %s", command[0], cltape_last_error().text,
                    GetLastError() == NEEDS_ELEVATION ? "run cltape as an administrator"
                                                      : "check the command after --");
    free(line);
    return is_created;
}

/* Returns a job that only counts the descendants and sets no limit, or NULL if the system
 * refuses. */
static HANDLE gather_in_job(HANDLE process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    return job &&
                   SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits,
                                           sizeof limits) &&
                   AssignProcessToJobObject(job, process)
               ? job
               : NULL;
}

static bool has_members(HANDLE job)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts;
    return job &&
           QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &counts,
                                     sizeof counts, NULL) &&
           counts.ActiveProcesses;
}

/* Returns true if that cannot be found out. */
static bool shares_console(DWORD process)
{
    DWORD members[MOST_CONSOLE_MEMBERS],
        count = GetConsoleProcessList(members, MOST_CONSOLE_MEMBERS);
    for (DWORD i = 0; count <= MOST_CONSOLE_MEMBERS && i < count; i++)
        if (members[i] == process)
            return true;
    return !count || count > MOST_CONSOLE_MEMBERS;
}

/* The input is the program's, so the key or the empty line stays there for it. */
static bool has_enter_waiting(void)
{
    static INPUT_RECORD events[MOST_INPUT_EVENTS];
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    DWORD count = 0;
    if (GetFileType(input) == FILE_TYPE_PIPE)
        return PeekNamedPipe(input, NULL, 0, NULL, &count, NULL) && count &&
               count <= strlen("\r\n");
    if (!PeekConsoleInputW(input, events, MOST_INPUT_EVENTS, &count))
        return false;
    for (DWORD i = 0; i < count; i++)
        if (events[i].EventType == KEY_EVENT && events[i].Event.KeyEvent.bKeyDown &&
            events[i].Event.KeyEvent.wVirtualKeyCode == VK_RETURN)
            return true;
    return false;
}

/* This thread runs until the process ends, if need be. */
static DWORD WINAPI await_enter(void *argument)
{
    void (*report)(const struct cltape_record_report *) =
        ((const struct cltape_record_request *)argument)->report;
    report(&(struct cltape_record_report){.kind = CLTAPE_REPORT_PAUSED});
    while (!has_enter_waiting())
        Sleep(5 * POLL_MS);
    cltape_sections_start_all();
    report(&(struct cltape_record_report){.kind = CLTAPE_REPORT_STARTED});
    return 0;
}

/* Waits for the program. Returns false if the user pressed Ctrl-C and the program has no console
 * through which to get it. */
static bool await_program(const PROCESS_INFORMATION *program)
{
    for (unsigned seen = 0; WaitForSingleObject(program->hProcess, 5 * POLL_MS) == WAIT_TIMEOUT;) {
        unsigned latest = interruptions;
        if (latest != seen && !shares_console(program->dwProcessId))
            return WaitForSingleObject(program->hProcess, GRACE_MS / 4) != WAIT_TIMEOUT;
        seen = latest;
    }
    return true;
}

/* Many launchers end at once, and leave the real program running. */
static void await_descendants(const struct cltape_record_request *request, HANDLE job)
{
    unsigned earlier = interruptions;
    ULONGLONG telling_time = GetTickCount64() + GRACE_MS;
    bool has_told = false;
    while ((has_members(job) || cltape_collector_is_busy()) &&
           !(has_told && interruptions != earlier)) {
        Sleep(POLL_MS);
        if (!has_told && GetTickCount64() >= telling_time) {
            request->report(&(struct cltape_record_report){.kind = CLTAPE_REPORT_WAITING});
            has_told = true;
        }
    }
}

static bool run(const struct cltape_record_request *request,
                const struct interception *interception, struct cltape_record_result *result,
                struct cltape_error *error)
{
    PROCESS_INFORMATION program;
    if (!cltape_collector_start(request, interception->folder.text))
        return CLTAPE_FAIL(error,
                           "cannot make a pipe: %s; check that no security program forbids that",
                           cltape_last_error().text);
    SetConsoleCtrlHandler(note_interruption, TRUE);
    if (!create_suspended(request->command, &program, error))
        return false;
    if (request->is_paused && !CreateThread(NULL, 0, await_enter, (void *)request, 0, NULL))
        cltape_sections_start_all();
    HANDLE job = gather_in_job(program.hProcess);
    bool is_injected = cltape_inject(program.hProcess, program.hThread, interception->stand_in.text,
                                     cltape_collector_warn);
    SetLastError(ERROR_SUCCESS);
    struct cltape_pipe_message absence = cltape_pipe_warning(
        program.hProcess,
        "did not load the stand-in OpenCL.dll, which a security program may forbid",
        CLTAPE_ONLY_THE_LAYER);
    ResumeThread(program.hThread);

    DWORD status = CONTROL_C_EXIT;
    if (await_program(&program)) {
        GetExitCodeProcess(program.hProcess, &status);
        await_descendants(request, job);
    }
    if (is_injected && !cltape_collector_has_met_stand_in())
        cltape_collector_warn(&absence);
    CloseHandle(program.hThread);
    CloseHandle(program.hProcess);
    *result = (struct cltape_record_result){
        .exit_status = (int)status,
        .has_traces = cltape_collector_finish(),
        .found_loader = SearchPathW(NULL, L"" CLTAPE_LOADER_FILE, NULL, 0, NULL, NULL),
    };
    return true;
}

static bool intercept(const struct cltape_record_request *request, bool records,
                      struct cltape_record_result *result, struct cltape_error *error)
{
    struct interception interception;
    if (!interception_init(&interception, request->library_folder, records, error))
        return false;
    bool has_run = run(request, &interception, result, error);
    interception_release(&interception);
    return has_run;
}

bool cltape_record(const struct cltape_record_request *request, struct cltape_record_result *result,
                   struct cltape_error *error)
{
    return cltape_output_prepare(request, error) && intercept(request, true, result, error);
}

/* The collector still passes on the stand-in's warnings. */
bool cltape_run_unrecorded(const struct cltape_record_request *request,
                           struct cltape_record_result *result, struct cltape_error *error)
{
    return intercept(request, false, result, error);
}
