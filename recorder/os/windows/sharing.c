/* Memory and signals between the program and the collector.
 *
 * WaitOnAddress does not reach across processes, so each side of a segment has an event. */
#include "recorder/os/os.h"

#include "recorder/os/windows/pipe.h"

#include <stdio.h>

struct name {
    char text[64];
};

static struct name name_of(struct cltape_os_greeting greeting, const char *part)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "Local\\cltape-%d-%d-%s", greeting.process,
             greeting.segment, part);
    return name;
}

void cltape_os_wait(const struct cltape_os_segment *segment, atomic_uint *word, unsigned value,
                    unsigned milliseconds)
{
    ResetEvent(segment->own_event);
    if (*word == value)
        WaitForSingleObject(segment->own_event, milliseconds);
}

void cltape_os_wake(const struct cltape_os_segment *segment, atomic_uint *word)
{
    (void)word;
    SetEvent(segment->other_event);
    SetEvent(segment->own_event);
}

static bool map(struct cltape_os_segment *segment, struct cltape_os_greeting greeting,
                bool is_program)
{
    segment->id = greeting.segment;
    segment->size = greeting.size;
    segment->memory = MapViewOfFile(segment->section, FILE_MAP_WRITE, 0, 0, greeting.size);
    segment->own_event = CreateEventA(NULL, TRUE, FALSE,
                                      name_of(greeting, is_program ? "program" : "collector").text);
    segment->other_event = CreateEventA(
        NULL, TRUE, FALSE, name_of(greeting, is_program ? "collector" : "program").text);
    if (segment->memory && segment->own_event && segment->other_event &&
        (is_program || segment->other_process))
        return true;
    cltape_os_segment_detach(segment);
    return false;
}

/* The collector may still hold the segment of an earlier process with the same id. */
bool cltape_os_segment_create(struct cltape_os_segment *segment, size_t size)
{
    struct cltape_os_greeting greeting = {(int)(cltape_os_now_ns() / 100 & INT32_MAX),
                                          (int)GetCurrentProcessId(), size};
    *segment = (struct cltape_os_segment){
        .section = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, (DWORD)size,
                                      name_of(greeting, "memory").text),
    };
    return segment->section && map(segment, greeting, true);
}

static HANDLE watch(DWORD process)
{
    return OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, process);
}

bool cltape_os_segment_attach(struct cltape_os_segment *segment, struct cltape_os_greeting greeting)
{
    *segment = (struct cltape_os_segment){
        .section = OpenFileMappingA(FILE_MAP_WRITE, FALSE, name_of(greeting, "memory").text),
        .other_process = watch((DWORD)greeting.process),
    };
    return map(segment, greeting, false);
}

void cltape_os_segment_detach(struct cltape_os_segment *segment)
{
    const HANDLE handles[] = {segment->section, segment->other_process, segment->own_event,
                              segment->other_event};
    if (segment->memory)
        UnmapViewOfFile(segment->memory);
    for (size_t i = 0; i < CLTAPE_COUNT_OF(handles); i++)
        if (handles[i])
            CloseHandle(handles[i]);
    *segment = (struct cltape_os_segment){0};
}

bool cltape_os_segment_is_shared(const struct cltape_os_segment *segment)
{
    return WaitForSingleObject(segment->other_process, 0) == WAIT_TIMEOUT;
}

bool cltape_os_greet_collector(struct cltape_os_segment *segment, atomic_uint *accepted)
{
    struct cltape_pipe_message message = {
        .greeting = {segment->id, (int)GetCurrentProcessId(), segment->size}};
    segment->other_process = watch(cltape_pipe_send(&message));
    SetLastError(ERROR_SUCCESS);
    if (!*accepted && segment->other_process)
        cltape_os_report_unrecorded("cltape.exe could not open the recorder's shared memory");
    return *accepted && segment->other_process;
}

void cltape_os_report_unrecorded(const char *failure)
{
    char text[128];
    snprintf(text, sizeof text, "met a limit: %s", failure);
    struct cltape_pipe_message warning =
        cltape_pipe_warning(GetCurrentProcess(), text, "it ran without being recorded");
    cltape_pipe_send(&warning);
}
