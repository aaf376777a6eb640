/* The scenarios of both Windows samples. */
#include "tests/windows/work.h"

#include "format/base/windows/wide.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SMALL = 256,
    THREADS = 4
};

static struct rig rig;

/* [BYTES] */
static void compute(wchar_t **words)
{
    rig = rig_open(NULL, NULL);
    printf("%u\n", rig_compute(&rig, *words ? wcstoul(*words, NULL, 10) : SMALL));
    fflush(stdout);
}

static void describe(wchar_t **words)
{
    cl_platform_id platform;
    cl_device_id device;
    char vendor[256] = "";
    size_t items = 0;
    cl.clGetPlatformIDs(1, &platform, NULL);
    cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl.clGetDeviceInfo(device, CL_DEVICE_VENDOR, sizeof vendor, vendor, NULL);
    cl.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof items, &items, NULL);
    printf("%s: %u items\n", vendor, (unsigned)items);
    compute(words);
}

/* SOURCE_FILE OPTIONS */
static void build(wchar_t **words)
{
    static char source[4096];
    FILE *file = _wfopen(words[0], L"rb");
    fread(source, 1, sizeof source - 1, file);
    fclose(file);
    rig = rig_open(source, cltape_narrow(words[1]));
    printf("%u\n", rig_compute(&rig, SMALL));
}

static DWORD WINAPI keep_computing(void *unused)
{
    (void)unused;
    for (int round = 0; round < 100; round++)
        rig_compute(&rig, SMALL);
    return 0;
}

static void threads(wchar_t **words)
{
    HANDLE all[THREADS];
    compute(words);
    for (size_t i = 0; i < THREADS; i++)
        all[i] = CreateThread(NULL, 0, keep_computing, NULL, 0, NULL);
    WaitForMultipleObjects(THREADS, all, TRUE, INFINITE);
}

static DWORD WINAPI run_plugin(void *unused)
{
    (void)unused;
    FARPROC function = GetProcAddress(LoadLibraryW(L"plugin.dll"), "plugin_compute");
    printf("%u\n", ((unsigned (*)(void))(void (*)(void))function)());
    return 0;
}

static void plugin(wchar_t **words)
{
    run_plugin(words);
}

static void farewells(wchar_t **words)
{
    plugin(words);
    for (int i = 0; i < 40; i++)
        WaitForSingleObject(CreateThread(NULL, 0, run_plugin, NULL, 0, NULL), INFINITE);
}

static void look_up(wchar_t **words)
{
    compute(words);
    HMODULE loader = GetModuleHandleW(L"OpenCL.dll");
    printf("OpenCL 2: %d\n", GetProcAddress(loader, "clSVMAlloc") != NULL);
    ((cl_int(*)(cl_command_queue))(void (*)(void))GetProcAddress(loader, "clFinish"))(rig.queue);
}

static DWORD WINAPI keep_failing(void *unused)
{
    while (cl.clFinish(unused) != CL_SUCCESS)
        continue;
    return 0;
}

/* The plugin makes a call as the process ends, when other threads have been stopped in theirs. */
static void busy_exit(wchar_t **words)
{
    compute(words);
    plugin(words);
    for (size_t i = 0; i < THREADS; i++)
        CreateThread(NULL, 0, keep_failing, NULL, 0, NULL);
    Sleep(50);
}

static void bad_pointer(wchar_t **words)
{
    compute(words);
    void *forbidden = VirtualAlloc(NULL, SMALL, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS);
    printf("%d\n",
           cl.clEnqueueWriteBuffer(rig.queue, NULL, CL_TRUE, 0, SMALL, forbidden, 0, NULL, NULL));
    printf("%p\n", (void *)cl.clCreateBuffer(NULL, CL_MEM_COPY_HOST_PTR, SMALL, forbidden, NULL));
}

/* STATUS */
static void leave(wchar_t **words)
{
    compute(words + 1);
    exit((int)wcstoul(words[0], NULL, 0));
}

static void terminate(wchar_t **words)
{
    compute(words);
    TerminateProcess(GetCurrentProcess(), 9);
}

static void fault(wchar_t **words)
{
    compute(words);
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    *(volatile int *)VirtualAlloc(NULL, SMALL, MEM_RESERVE, PAGE_NOACCESS) = 0;
}

/* Makes the file `ready`, and waits for the file `go`. Then it computes again. */
static void await(wchar_t **words)
{
    compute(words);
    fclose(fopen("ready", "w"));
    while (GetFileAttributesW(L"go") == INVALID_FILE_ATTRIBUTES)
        Sleep(20);
    printf("%u\n", rig_compute(&rig, 32 << 20));
}

/* As a program with only windows, which has no console. */
static void await_alone(wchar_t **words)
{
    SetConsoleCtrlHandler(NULL, TRUE);
    FreeConsole();
    await(words);
}

/* Prints its words, and then its input. */
static void echo(wchar_t **words)
{
    while (*words)
        printf("[%s]\n", cltape_narrow(*words++));
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
}

/* COMMAND_LINE; starts it with an empty environment, and does not wait. */
static void launch(wchar_t **words)
{
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (!CreateProcessW(NULL, words[0], NULL, NULL, TRUE, CREATE_SUSPENDED, "A=1\0", NULL, &startup,
                        &child))
        exit(EXIT_FAILURE);
    ResumeThread(child.hThread);
}

/* COMMAND_LINE; has cmd.exe run it. */
static void start(wchar_t **words)
{
    exit(_wsystem(words[0]));
}

/* COMMAND_LINE; computes first. */
static void shell(wchar_t **words)
{
    compute(words + 1);
    start(words);
}

int wmain(int count, wchar_t **words);

int wmain(int count, wchar_t **words)
{
    static const struct {
        const wchar_t *name;
        void (*run)(wchar_t **words);
    } scenarios[] = {
        {L"compute", compute},     {L"describe", describe},
        {L"build", build},         {L"threads", threads},
        {L"plugin", plugin},       {L"bad_pointer", bad_pointer},
        {L"farewells", farewells}, {L"look_up", look_up},
        {L"exit", leave},          {L"busy_exit", busy_exit},
        {L"terminate", terminate}, {L"fault", fault},
        {L"await", await},         {L"await_alone", await_alone},
        {L"echo", echo},           {L"launch", launch},
        {L"start", start},         {L"shell", shell},
    };
    _setmode(_fileno(stdout), _O_BINARY);
    words++;
    if (count > 1)
        find_functions(&words);
    for (size_t i = 0; i < ARRAYSIZE(scenarios); i++)
        if (*words && wcscmp(*words, scenarios[i].name) == 0) {
            scenarios[i].run(words + 1);
            return EXIT_SUCCESS;
        }
    for (size_t i = 0; i < ARRAYSIZE(scenarios); i++)
        printf("%ls\n", scenarios[i].name);
    return EXIT_FAILURE;
}
