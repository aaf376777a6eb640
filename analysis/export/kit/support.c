#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT
#endif
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_DEVICES = 64,
    NAME_SIZE = 1024,
    PAGE = 4096,
    INCLUDES_DESCRIPTOR = 200,
    SPOILT = 0xa5
};

struct reference reference;
bool is_reference_driver;
cl_platform_id platform;
cl_device_id device;
cl_device_type device_type;
cl_int error;
unsigned char scratch[64 << 20];

static char platform_name[NAME_SIZE], device_name[NAME_SIZE], driver_version[NAME_SIZE];
static volatile int last_line;
static int home;

static struct relocation {
    uint64_t recorded, size, actual;
    struct relocation *older;
} * relocations;

void end(int status, const char *format, ...)
{
    static const char *const words[] = {"PASSED", "FAILED", "CANNOT RUN"};
    va_list arguments;
    free(release_printed());
    va_start(arguments, format);
    printf("%s: ", words[status]);
    vprintf(format, arguments);
    va_end(arguments);
    puts("");
    _exit(status);
}

static void on_exit_by_driver(void)
{
    end(FAILED, "the driver called exit, after line %d of main.c", last_line);
}

static void on_alarm(int number)
{
    static const char message[] = "FAILED: the driver hangs\n";
    (void)number;
    (void)!write(console, message, sizeof message - 1);
    _exit(FAILED);
}

static void take(cl_platform_id its_platform, cl_device_id its_device)
{
    platform = its_platform;
    device = its_device;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, NAME_SIZE - 1, platform_name, NULL);
    clGetDeviceInfo(device, CL_DEVICE_NAME, NAME_SIZE - 1, device_name, NULL);
    clGetDeviceInfo(device, CL_DRIVER_VERSION, NAME_SIZE - 1, driver_version, NULL);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof device_type, &device_type, NULL);
    is_reference_driver = !strcmp(platform_name, reference.platform) &&
                          !strcmp(device_name, reference.device) &&
                          !strcmp(driver_version, reference.driver);
}

static bool find_device(const char *name)
{
    cl_platform_id platforms[MOST_DEVICES];
    cl_device_id devices[MOST_DEVICES];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MOST_DEVICES, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_DEVICES; i++) {
        cl_uint count = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count);
        for (cl_uint j = 0; j < count && j < MOST_DEVICES; j++) {
            take(platforms[i], devices[j]);
            if (strcasestr(platform_name, name) || strcasestr(device_name, name))
                return true;
        }
    }
    return false;
}

void begin(int argc, char **argv, struct reference expected)
{
    reference = expected;
    setvbuf(stdout, NULL, _IOLBF, 0);
    atexit(on_exit_by_driver);
    signal(SIGALRM, on_alarm);
    alarm(reference.patience);
    if (argc > 1 && !find_device(argv[1]))
        end(CANNOT_RUN, "no OpenCL device or platform has '%s' in its name", argv[1]);
    if (argc <= 1 && !find_device(reference.device) && !find_device(""))
        end(CANNOT_RUN, "there is no OpenCL device");
    printf("Running on %s (%s, driver %s)\n", device_name, platform_name, driver_version);
}

void require(const char *feature, cl_device_info query, cl_ulong bits)
{
    cl_ulong answer = 0;
    clGetDeviceInfo(device, query, sizeof answer, &answer, NULL);
    if (!(answer & bits))
        end(CANNOT_RUN, "this device lacks %s", feature);
}

/* As Clang words it, on which most drivers build. */
static void require_extension_in(const char *log)
{
    static char extensions[1 << 16];
    char name[NAME_SIZE];
    const char *demand = strstr(log, " requires cl_");
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    if (demand && sscanf(demand, " requires %100s", name) == 1 && !strstr(extensions, name))
        end(CANNOT_RUN, "this device lacks %s", name);
}

static const char *name_of(cl_int status)
{
#define NAME(code) [-CL_##code] = "CL_" #code
    static const char *const names[] = {NAME(SUCCESS),
                                        NAME(DEVICE_NOT_FOUND),
                                        NAME(DEVICE_NOT_AVAILABLE),
                                        NAME(COMPILER_NOT_AVAILABLE),
                                        NAME(MEM_OBJECT_ALLOCATION_FAILURE),
                                        NAME(OUT_OF_RESOURCES),
                                        NAME(OUT_OF_HOST_MEMORY),
                                        NAME(PROFILING_INFO_NOT_AVAILABLE),
                                        NAME(MEM_COPY_OVERLAP),
                                        NAME(IMAGE_FORMAT_MISMATCH),
                                        NAME(IMAGE_FORMAT_NOT_SUPPORTED),
                                        NAME(BUILD_PROGRAM_FAILURE),
                                        NAME(MAP_FAILURE),
                                        NAME(MISALIGNED_SUB_BUFFER_OFFSET),
                                        NAME(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                                        NAME(COMPILE_PROGRAM_FAILURE),
                                        NAME(LINKER_NOT_AVAILABLE),
                                        NAME(LINK_PROGRAM_FAILURE),
                                        NAME(DEVICE_PARTITION_FAILED),
                                        NAME(KERNEL_ARG_INFO_NOT_AVAILABLE),
                                        NAME(INVALID_VALUE),
                                        NAME(INVALID_DEVICE_TYPE),
                                        NAME(INVALID_PLATFORM),
                                        NAME(INVALID_DEVICE),
                                        NAME(INVALID_CONTEXT),
                                        NAME(INVALID_QUEUE_PROPERTIES),
                                        NAME(INVALID_COMMAND_QUEUE),
                                        NAME(INVALID_HOST_PTR),
                                        NAME(INVALID_MEM_OBJECT),
                                        NAME(INVALID_IMAGE_FORMAT_DESCRIPTOR),
                                        NAME(INVALID_IMAGE_SIZE),
                                        NAME(INVALID_SAMPLER),
                                        NAME(INVALID_BINARY),
                                        NAME(INVALID_BUILD_OPTIONS),
                                        NAME(INVALID_PROGRAM),
                                        NAME(INVALID_PROGRAM_EXECUTABLE),
                                        NAME(INVALID_KERNEL_NAME),
                                        NAME(INVALID_KERNEL_DEFINITION),
                                        NAME(INVALID_KERNEL),
                                        NAME(INVALID_ARG_INDEX),
                                        NAME(INVALID_ARG_VALUE),
                                        NAME(INVALID_ARG_SIZE),
                                        NAME(INVALID_KERNEL_ARGS),
                                        NAME(INVALID_WORK_DIMENSION),
                                        NAME(INVALID_WORK_GROUP_SIZE),
                                        NAME(INVALID_WORK_ITEM_SIZE),
                                        NAME(INVALID_GLOBAL_OFFSET),
                                        NAME(INVALID_EVENT_WAIT_LIST),
                                        NAME(INVALID_EVENT),
                                        NAME(INVALID_OPERATION),
                                        NAME(INVALID_GL_OBJECT),
                                        NAME(INVALID_BUFFER_SIZE),
                                        NAME(INVALID_MIP_LEVEL),
                                        NAME(INVALID_GLOBAL_WORK_SIZE),
                                        NAME(INVALID_PROPERTY),
                                        NAME(INVALID_IMAGE_DESCRIPTOR),
                                        NAME(INVALID_COMPILER_OPTIONS),
                                        NAME(INVALID_LINKER_OPTIONS),
                                        NAME(INVALID_DEVICE_PARTITION_COUNT),
                                        NAME(INVALID_PIPE_SIZE),
                                        NAME(INVALID_DEVICE_QUEUE),
                                        NAME(INVALID_SPEC_ID),
                                        NAME(MAX_SIZE_RESTRICTION_EXCEEDED)};
    return status <= 0 && status > -(cl_int)(sizeof names / sizeof *names) && names[-status]
               ? names[-status]
               : "an extension's code";
}

void check(cl_int expected, cl_int status, const char *call, int line)
{
    /* Where several errors apply, the specification lets a driver choose. */
    bool may_choose =
        expected && status && !reference.is_exact && strcmp(platform_name, reference.platform) != 0;
    if (status != expected && !may_choose)
        end(FAILED, "main.c:%d: %s is %s (%d), not %s", line, call, name_of(status), status,
            name_of(expected));
    last_line = line;
    alarm(reference.patience);
}

void check_build(cl_program program, cl_int status, int line)
{
    if (status != CL_SUCCESS &&
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof scratch, scratch,
                              NULL) == CL_SUCCESS) {
        puts((const char *)scratch);
        require_extension_in((const char *)scratch);
    }
    check(CL_SUCCESS, status, "the build's result", line);
}

void check_answer(const void *expected, size_t size, int line)
{
    if (error == CL_SUCCESS && memcmp(expected, scratch, size) != 0)
        end(FAILED, "main.c:%d: the answer is another", line);
}

void look_up(void *pointer, const char *name)
{
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!address)
        end(CANNOT_RUN, "this driver lacks %s", name);
    memcpy(pointer, &address, sizeof address);
}

void CL_CALLBACK on_context(cl_context context, void *data)
{
    (void)context, (void)data;
}

void CL_CALLBACK on_mem(cl_mem mem, void *data)
{
    (void)mem, (void)data;
}

void CL_CALLBACK on_program(cl_program program, void *data)
{
    (void)program, (void)data;
}

void CL_CALLBACK on_event(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
}

static _Noreturn void lack(const char *path)
{
    end(CANNOT_RUN, "%s: %s; run this program in the folder with main.c", path, strerror(errno));
}

unsigned char *allocate(size_t size)
{
    void *block = aligned_alloc(PAGE, (size / PAGE + 1) * PAGE);
    if (!block)
        end(CANNOT_RUN, "out of memory");
    return memset(block, SPOILT, size);
}

size_t file_size(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        lack(path);
    return (size_t)status.st_size;
}

char *read_file(const char *path)
{
    size_t size = file_size(path);
    char *contents = (char *)allocate(size);
    FILE *file = fopen(path, "rb");
    if (!file || fread(contents, 1, size, file) != size)
        lack(path);
    fclose(file);
    contents[size] = '\0';
    return contents;
}

struct binary fetch_binary(cl_program program)
{
    cl_device_id devices[MOST_DEVICES] = {0};
    size_t sizes[MOST_DEVICES] = {0}, index = 0;
    unsigned char *rooms[MOST_DEVICES];
    cl_uint count = 0;
    error = clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
    error = error ? error
                  : clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    error = error ? error
                  : clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    if (error || !count)
        return (struct binary){0, NULL};
    for (cl_uint i = 0; i < count; i++) {
        rooms[i] = allocate(sizes[i]);
        index = devices[i] == device ? i : index;
    }
    error = clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *rooms, rooms, NULL);
    return (struct binary){sizes[index], rooms[index]};
}

void enter_includes(const char *root, const char *directory)
{
    int folder = open(root, O_RDONLY);
    home = home ? home : open(".", O_RDONLY);
    if (folder < 0 || dup2(folder, INCLUDES_DESCRIPTOR) < 0 || fchdir(folder) != 0)
        lack(root);
    close(folder);
    if (chdir(directory) != 0)
        lack(directory);
}

void leave_includes(void)
{
    if (fchdir(home) != 0)
        lack(".");
}

void relocate(uint64_t recorded, size_t size, void *start)
{
    struct relocation *newest = (void *)allocate(sizeof *newest);
    *newest = (struct relocation){recorded, size, (uintptr_t)start, relocations};
    relocations = newest;
}

static void relocate_words(unsigned char *data, size_t first, size_t size)
{
    uint64_t word;
    for (size_t at = first; relocations && at + sizeof word <= size; at += sizeof word) {
        const struct relocation *range = relocations;
        memcpy(&word, data + at, sizeof word);
        while (range && word - range->recorded > range->size)
            range = range->older;
        word += range ? range->actual - range->recorded : 0;
        memcpy(data + at, &word, sizeof word);
    }
}

struct place rows(void *start, size_t row_size, size_t count, size_t slices, size_t row_pitch,
                  size_t slice_pitch)
{
    return (struct place){start, row_size, count, slices, row_pitch, slice_pitch, 0, NULL};
}

struct place bytes(void *start, size_t size)
{
    return rows(start, size, 1, 1, size, size);
}

struct place only(struct place whole, size_t part_count, const size_t *parts)
{
    whole.part_count = part_count;
    whole.parts = parts;
    return whole;
}

enum action {
    MEASURE,
    RELOCATE,
    STORE,
    FETCH,
    SPOIL
};

static void act(enum action action, unsigned char *memory, unsigned char *data, size_t size)
{
    size_t misalignment = -(uintptr_t)memory % sizeof(uint64_t);
    if (action == STORE)
        memcpy(memory, data, size);
    if (action == FETCH)
        memcpy(data, memory, size);
    if (action == SPOIL)
        memset(memory, SPOILT, size);
    if (action == RELOCATE)
        relocate_words(data, misalignment, size);
    if (action == RELOCATE && misalignment)
        relocate_words(data, 0, size);
}

/* Acts on each run of a place's bytes and on the data for it. Gives the number of bytes. */
static size_t visit(struct place place, enum action action, unsigned char *data)
{
    size_t whole[] = {0, place.row_size * place.rows * place.slices}, done = 0;
    if (!place.parts)
        place = only(place, 1, whole);
    for (const size_t *part = place.parts; part < place.parts + 2 * place.part_count; part += 2) {
        for (size_t at = part[0], run; at < part[0] + part[1]; at += run, done += run) {
            size_t row = at / place.row_size, column = at % place.row_size,
                   left = part[0] + part[1] - at;
            run = place.row_size - column < left ? place.row_size - column : left;
            act(action,
                place.start + row / place.rows * place.slice_pitch +
                    row % place.rows * place.row_pitch + column,
                data ? data + done : NULL, run);
        }
    }
    return done;
}

static unsigned char *read_whole(const char *file, size_t size)
{
    if (file_size(file) != size)
        end(CANNOT_RUN, "%s should have %zu bytes", file, size);
    return (unsigned char *)read_file(file);
}

static unsigned char *read_patched(const char *file, size_t size)
{
    char *patch = read_file(file), *last = patch + file_size(file);
    char *at = patch + strcspn(patch, "\n");
    *at = '\0';
    unsigned char *data = read_whole(patch, size);
    while (at < last) {
        size_t offset = strtoull(at + 1, &at, 10), count = strtoull(at, &at, 10);
        if (*at++ != ':' || offset > size || count > size - offset || count > (size_t)(last - at))
            end(CANNOT_RUN, "%s is damaged", file);
        memcpy(data + offset, at, count);
        at += count;
    }
    free(patch);
    return data;
}

static unsigned char *read_data(struct place place, const char *file)
{
    const char *extension = strrchr(file, '.');
    unsigned char *data = (extension && strcmp(extension, ".patch") == 0
                               ? read_patched
                               : read_whole)(file, visit(place, MEASURE, NULL));
    visit(place, RELOCATE, data);
    return data;
}

void load(struct place place, const char *file)
{
    unsigned char *data = read_data(place, file);
    visit(place, STORE, data);
    free(data);
}

void spoil(struct place place)
{
    visit(place, SPOIL, NULL);
}

void expect(struct place place, const char *file, const char *types, const char *what)
{
    unsigned char *expected = read_data(place, file);
    unsigned char *actual = allocate(visit(place, MEASURE, NULL));
    size_t wrong = compare(expected, actual, visit(place, FETCH, actual), types);
    if (wrong)
        end(FAILED, "%s has %zu element%s unlike %s", what, wrong, wrong == 1 ? "" : "s", file);
    free(expected);
    free(actual);
}
