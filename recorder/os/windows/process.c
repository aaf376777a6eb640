/* What the layer needs to know about the process that it is in. */
#include "recorder/os/os.h"

#include "format/base/windows/wide.h"
#include "recorder/os/windows/command_line.h"
#include "recorder/os/windows/native.h"

#include <stdio.h>
#include <stdlib.h>

uint64_t cltape_os_now_ns(void)
{
    const uint64_t ns_per_second = 1000000000;
    LARGE_INTEGER counter, frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)counter.QuadPart, rate = (uint64_t)frequency.QuadPart;
    return ticks / rate * ns_per_second + ticks % rate * ns_per_second / rate;
}

void cltape_os_sleep(uint64_t ns)
{
    Sleep((DWORD)(ns / 1000000));
}

/* Windows has no way to ask this. */
bool cltape_os_trusts_cycle_counter(void)
{
    return false;
}

/* Wine's map lacks what the Linux driver has allocated, but it checks the bytes of any write. */
static bool can_wine_read(uintptr_t address, size_t size)
{
    if (!cltape_wine_version())
        return false;
    HANDLE sink = CreateFileW(L"NUL", GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    DWORD done;
    bool is_read = size <= MAXDWORD && WriteFile(sink, (void *)address, (DWORD)size, &done, NULL);
    CloseHandle(sink);
    return is_read;
}

static bool is_mapped(uintptr_t address, size_t size)
{
    MEMORY_BASIC_INFORMATION region;
    for (uintptr_t at = address; at < address + size;
         at = (uintptr_t)region.BaseAddress + region.RegionSize) {
        if (!VirtualQuery((void *)at, &region, sizeof region) || region.State != MEM_COMMIT)
            return can_wine_read(at, address + size - at);
        if (region.Protect & (PAGE_NOACCESS | PAGE_EXECUTE | PAGE_GUARD))
            return false;
    }
    return true;
}

/* Windows walks a region to its end for the map, so a few pages are tried one by one. */
bool cltape_os_is_surely_readable(uintptr_t address, size_t size)
{
    const size_t few = 256;
    return (size / CLTAPE_OS_PAGE_SIZE > few || cltape_wine_version()) && is_mapped(address, size);
}

/* Reading fails for some memory of a GPU's, and under Wine it passes any protection. */
bool cltape_os_is_readable(uintptr_t address)
{
    char byte;
    return address + 1 > CLTAPE_OS_PAGE_SIZE &&
           ((!cltape_wine_version() &&
             ReadProcessMemory(GetCurrentProcess(), (void *)address, &byte, 1, NULL)) ||
            is_mapped(address, 1));
}

bool cltape_os_copy_safely(void *to, uintptr_t address, size_t size)
{
    return !cltape_wine_version() &&
           ReadProcessMemory(GetCurrentProcess(), (void *)address, to, size, NULL);
}

unsigned cltape_os_core_count(void)
{
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

uint64_t cltape_os_memory_limit(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job;
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return UINT64_MAX;
    DWORD limits = job.BasicLimitInformation.LimitFlags;
    return limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY ? job.ProcessMemoryLimit
           : limits & JOB_OBJECT_LIMIT_JOB_MEMORY   ? job.JobMemoryLimit
                                                    : UINT64_MAX;
}

void cltape_os_stack_bounds(uintptr_t *low, uintptr_t *high)
{
    GetCurrentThreadStackLimits(low, high);
}

uint64_t cltape_os_process_id(void)
{
    return GetCurrentProcessId();
}

void cltape_os_command_line(struct cltape_buffer *arguments)
{
    char *line = cltape_narrow(GetCommandLineW());
    for (const char *rest = line; rest && *rest;)
        rest = cltape_command_line_take(rest, rest == line, arguments);
    free(line);
}

/* GetVersionEx gives whichever version the program's manifest knows. */
void cltape_os_system_name(char *name, size_t size)
{
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    ((LONG(WINAPI *)(OSVERSIONINFOW *))cltape_native("RtlGetVersion"))(&version);
    const char *wine = cltape_wine_version();
    snprintf(name, size, "Windows %lu.%lu.%lu x86_64%s%s", version.dwMajorVersion,
             version.dwMinorVersion, version.dwBuildNumber, wine ? " under Wine " : "",
             wine ? wine : "");
}

char *cltape_os_working_directory(void)
{
    DWORD length = GetCurrentDirectoryW(0, NULL);
    wchar_t *wide = calloc(length + 2, sizeof *wide);
    if (!wide)
        return NULL;
    wide[0] = L'/';
    GetCurrentDirectoryW(length, wide + 1);
    for (wchar_t *at = wide; (at = wcschr(at, L'\\'));)
        *at = L'/';
    char *path = cltape_narrow(wide + (wide[1] == L'/'));
    free(wide);
    return path;
}

/* The environment is read on the first call, and kept. */
char *const *cltape_os_environment(void)
{
    static struct cltape_buffer variables;
    static char *const empty[] = {NULL};
    wchar_t *block = variables.size ? NULL : GetEnvironmentStringsW();
    for (const wchar_t *at = block; at; at = *at ? at + wcslen(at) + 1 : NULL)
        cltape_buffer_append(&variables, &(char *){*at ? cltape_narrow(at) : NULL}, sizeof(char *));
    if (block)
        FreeEnvironmentStringsW(block);
    return variables.size && !variables.failed ? CLTAPE_ITEMS(&variables, char *) : empty;
}

static void (*_Atomic exit_function)(int status, void *unused);

/* The collector learns the status from the system. */
void cltape_layer_note_exit(void)
{
    if (exit_function)
        exit_function(0, NULL);
}

/* Drivers' threads may hold our callbacks after the loader has closed us, so we stay until then. */
void cltape_os_at_exit(void (*function)(int status, void *unused))
{
    HMODULE self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&exit_function, &self);
    exit_function = function;
    atexit(cltape_layer_note_exit);
}

atomic_uint *cltape_os_create_fork_mark(void)
{
    static atomic_uint mark;
    return &mark;
}
