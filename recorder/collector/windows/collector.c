#include "recorder/collector/windows/collector.h"

#include "recorder/collector/recording.h"

#include <sddl.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_EXCEPTION_STATUS 0x80000000
#define SMALL_NEGATIVE_STATUS 0xFFFF0000

/* The user is named, since the owner of an elevated process's files is the administrators' group.
 */
SECURITY_ATTRIBUTES *cltape_owner_only(void)
{
    static SECURITY_ATTRIBUTES attributes = {.nLength = sizeof attributes};
    struct {
        TOKEN_USER user;
        char room[SECURITY_MAX_SID_SIZE];
    } answer;
    HANDLE token;
    DWORD size;
    char *user, rights[256];
    if (!attributes.lpSecurityDescriptor &&
        OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) {
        if (GetTokenInformation(token, TokenUser, &answer, sizeof answer, &size) &&
            ConvertSidToStringSidA(answer.user.User.Sid, &user)) {
            snprintf(rights, sizeof rights, "D:P(A;;0x%lx;;;%s)",
                     (unsigned long)(FILE_ALL_ACCESS & ~FILE_EXECUTE), user);
            ConvertStringSecurityDescriptorToSecurityDescriptorA(
                rights, SDDL_REVISION_1, &attributes.lpSecurityDescriptor, NULL);
            LocalFree(user);
        }
        CloseHandle(token);
    }
    return attributes.lpSecurityDescriptor ? &attributes : NULL;
}

struct client {
    struct cltape_recording recording;
    HANDLE thread;
    atomic_bool is_finished;
    struct cltape_buffer reports;
    struct client *_Atomic next;
};

static struct {
    const struct cltape_record_request *request;
    HANDLE pipe;
    struct client *_Atomic clients;
    atomic_bool has_met_stand_in;

    cltape_os_mutex lock; /* of the rest, and of adding a client */
    struct cltape_buffer warnings;
    bool is_closed;
} collector;

static void keep_report(void *reports, const struct cltape_record_report *report)
{
    cltape_buffer_append(reports, report, sizeof *report);
}

void cltape_collector_warn(const struct cltape_pipe_message *warning)
{
    struct cltape_record_report report = {.kind = CLTAPE_REPORT_PROBLEM};
    snprintf(report.path, sizeof report.path, "%.*s", (int)sizeof warning->program - 1,
             warning->program);
    snprintf(report.text, sizeof report.text, "%.*s", (int)sizeof warning->warning - 1,
             warning->warning);
    cltape_os_lock(&collector.lock);
    const struct cltape_record_report *kept =
        CLTAPE_ITEMS(&collector.warnings, struct cltape_record_report);
    bool is_new = !collector.is_closed;
    for (size_t i = 0;
         is_new && i < CLTAPE_ITEM_COUNT(&collector.warnings, struct cltape_record_report); i++)
        is_new = strcmp(kept[i].path, report.path) != 0 || strcmp(kept[i].text, report.text) != 0;
    if (is_new)
        keep_report(&collector.warnings, &report);
    cltape_os_unlock(&collector.lock);
}

/* Only ExitProcess tells libraries that the process is ending. Ctrl-C calls it too, but with an
 * exception's status. */
static void note_ending(struct cltape_recording *recording)
{
    DWORD status;
    if (cltape_os_segment_is_shared(&recording->segment) ||
        !GetExitCodeProcess(recording->segment.other_process, &status))
        return;
    bool is_exception = status >= FIRST_EXCEPTION_STATUS && status < SMALL_NEGATIVE_STATUS;
    bool has_exited = recording->receiver.channel->exited && !is_exception;
    cltape_recording_set_ending(recording, has_exited ? CLTAPE_ENDED_EXIT : CLTAPE_ENDED_TERMINATED,
                                status);
}

static DWORD WINAPI record_client(void *argument)
{
    struct client *client = argument;
    cltape_recording_run(&client->recording);
    note_ending(&client->recording);
    cltape_recording_finish(&client->recording, keep_report, &client->reports);
    client->is_finished = true;
    return 0;
}

static void accept_client(struct cltape_os_greeting greeting)
{
    struct client *client = collector.is_closed ? NULL : calloc(1, sizeof *client);
    if (!client || !cltape_recording_init(&client->recording, greeting, collector.request,
                                          !collector.clients)) {
        free(client);
        return;
    }
    client->thread = CreateThread(NULL, 0, record_client, client, 0, NULL);
    if (!client->thread) {
        client->recording.is_abandoned = true;
        record_client(client);
    }
    struct client *_Atomic *last = &collector.clients;
    while (*last)
        last = &(*last)->next;
    *last = client;
}

static void answer_caller(void)
{
    struct cltape_pipe_message message;
    DWORD size, own_id = GetCurrentProcessId();
    if (!ReadFile(collector.pipe, &message, sizeof message, &size, NULL) || size != sizeof message)
        return;
    if (message.subject == CLTAPE_PIPE_WARNING) {
        cltape_collector_warn(&message);
    } else if (message.subject == CLTAPE_PIPE_ARRIVAL) {
        collector.has_met_stand_in = true;
    } else {
        cltape_os_lock(&collector.lock);
        accept_client(message.greeting);
        cltape_os_unlock(&collector.lock);
    }
    WriteFile(collector.pipe, &own_id, sizeof own_id, &size, NULL);
    FlushFileBuffers(collector.pipe);
}

/* This thread runs until the process ends. */
static DWORD WINAPI listen_for_callers(void *unused)
{
    (void)unused;
    while (ConnectNamedPipe(collector.pipe, NULL) || GetLastError() == ERROR_PIPE_CONNECTED ||
           GetLastError() == ERROR_NO_DATA) {
        answer_caller();
        DisconnectNamedPipe(collector.pipe);
    }
    CloseHandle(collector.pipe);
    return 0;
}

bool cltape_collector_start(const struct cltape_record_request *request, const wchar_t *folder)
{
    const DWORD size = sizeof(struct cltape_pipe_message);
    collector.request = request;
    collector.pipe = CreateNamedPipeW(
        cltape_pipe_name(folder).text, PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS, 1, size, size, 0,
        cltape_owner_only());
    return collector.pipe != INVALID_HANDLE_VALUE &&
           CreateThread(NULL, 0, listen_for_callers, NULL, 0, NULL);
}

bool cltape_collector_has_met_stand_in(void)
{
    return collector.has_met_stand_in;
}

bool cltape_collector_is_busy(void)
{
    for (const struct client *client = collector.clients; client; client = client->next)
        if (!client->is_finished)
            return true;
    return false;
}

static void pass_on(struct cltape_buffer *reports)
{
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(reports, struct cltape_record_report); i++)
        collector.request->report(&CLTAPE_ITEMS(reports, struct cltape_record_report)[i]);
    cltape_buffer_release(reports);
}

bool cltape_collector_finish(void)
{
    cltape_os_lock(&collector.lock);
    collector.is_closed = true;
    cltape_os_unlock(&collector.lock);
    pass_on(&collector.warnings);
    for (struct client *client = collector.clients; client; client = client->next) {
        client->recording.is_abandoned = true;
        if (client->thread)
            WaitForSingleObject(client->thread, INFINITE);
        pass_on(&client->reports);
    }
    return collector.clients;
}
