/* What only a blessed trace knows: the contents of new objects, the last contents of those that the
 * program never read, and what the kernels print. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT
#endif
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_DEVICES = 64
};

typedef cl_int(CL_API_CALL *copier)(cl_command_queue, cl_bool, void *, const void *, size_t,
                                    cl_uint, const cl_event *, cl_event *);

int console = STDOUT_FILENO;

static void succeed(cl_int status)
{
    if (status != CL_SUCCESS)
        end(CANNOT_RUN, "a whole object cannot be copied on this device: error %d", status);
}

static cl_command_queue open_queue(cl_context context)
{
    cl_device_id devices[MOST_DEVICES];
    cl_int status;
    succeed(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL));
    cl_command_queue queue = clCreateCommandQueue(context, devices[0], 0, &status);
    succeed(status);
    return queue;
}

static cl_int copy_mem(cl_command_queue queue, struct object object, cl_mem staging, bool writes)
{
    const size_t origin[3] = {0};
    if (!object.region[0])
        return clEnqueueCopyBuffer(queue, writes ? staging : object.mem,
                                   writes ? object.mem : staging, 0, 0, object.size, 0, NULL, NULL);
    return writes ? clEnqueueCopyBufferToImage(queue, staging, object.mem, 0, origin, object.region,
                                               0, NULL, NULL)
                  : clEnqueueCopyImageToBuffer(queue, object.mem, staging, origin, object.region, 0,
                                               0, NULL, NULL);
}

/* Through a buffer in between, since the object's flags may keep the host out. */
static void exchange_with_mem(struct object object, unsigned char *data, bool writes)
{
    cl_context context;
    cl_int status;
    succeed(clGetMemObjectInfo(object.mem, CL_MEM_CONTEXT, sizeof context, &context, NULL));
    cl_command_queue queue = open_queue(context);
    cl_mem staging = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, object.size, data, &status);
    succeed(status);
    succeed(copy_mem(queue, object, staging, writes));
    succeed(clEnqueueReadBuffer(queue, staging, CL_TRUE, 0, object.size, data, 0, NULL, NULL));
    clReleaseMemObject(staging);
    clReleaseCommandQueue(queue);
}

static void exchange(struct object object, unsigned char *data, bool writes)
{
    if (object.mem) {
        exchange_with_mem(object, data, writes);
        return;
    }
    copier copy = clEnqueueSVMMemcpy;
    if (object.is_usm)
        look_up(&copy, "clEnqueueMemcpyINTEL");
    cl_command_queue queue = open_queue(object.context);
    succeed(copy(queue, CL_TRUE, writes ? object.start : data, writes ? data : object.start,
                 object.size, 0, NULL, NULL));
    clReleaseCommandQueue(queue);
}

void fill_new(struct object object, enum fill fill)
{
    static uint32_t state;
    unsigned char *data = allocate(object.size);
    for (size_t i = 0; i < object.size; i++) {
        state = state * 1664525 + 1013904223;
        data[i] = fill == NOISE ? (unsigned char)(128 + (state >> 16) % 127) : 0;
    }
    exchange(object, data, true);
    free(data);
}

void expect_contents(struct object object, const char *file, const char *types, const char *what)
{
    unsigned char *data = allocate(object.size);
    exchange(object, data, false);
    expect(bytes(data, object.size), file, types, what);
    free(data);
}

void capture_printed(void)
{
    FILE *file = tmpfile();
    fflush(stdout);
    console = dup(STDOUT_FILENO);
    if (!file || dup2(fileno(file), STDOUT_FILENO) < 0)
        end(CANNOT_RUN, "there is no temporary file for what the kernels print");
    fclose(file);
}

char *release_printed(void)
{
    struct stat status;
    fflush(stdout);
    if (console == STDOUT_FILENO || fstat(STDOUT_FILENO, &status) != 0)
        return NULL;
    char *text = calloc((size_t)status.st_size + 1, 1);
    bool is_read = text && pread(STDOUT_FILENO, text, (size_t)status.st_size, 0) >= 0;
    dup2(console, STDOUT_FILENO);
    console = STDOUT_FILENO;
    fputs(is_read ? text : "", stdout);
    return text;
}

/* What the last digit of a printed number is worth; 0 if it has neither a point nor an exponent. */
static double last_digit(const char *start, const char *end)
{
    const char *after = start + strspn(start, " +-");
    after += strspn(after, "0123456789");
    bool has_point = *after == '.';
    size_t decimals = has_point ? strspn(after + 1, "0123456789") : 0;
    after += has_point + decimals;
    bool has_exponent = after + 1 < end && (after[1] == '+' || after[1] == '-');
    if (!has_point && !has_exponent)
        return 0;
    return pow(10, (has_exponent ? strtod(after + 1, NULL) : 0) - (double)decimals);
}

/* A real number may be rounded as a float may, or be one off in its last digit. */
static bool is_same_number(const char **expected, const char **actual)
{
    char *ends[2];
    double wanted = strtod(*expected, &ends[0]), found = strtod(*actual, &ends[1]);
    if (ends[0] == *expected || ends[1] == *actual)
        return false;
    double digits[] = {last_digit(*expected, ends[0]), last_digit(*actual, ends[1])};
    double digit =
        digits[0] > 0 && digits[1] > 0 ? fmin(digits[0], digits[1]) : digits[0] + digits[1];
    if ((digit == 0 && !isnan(wanted)) || !is_rounded_text(wanted, found, digit))
        return false;
    *expected = ends[0];
    *actual = ends[1];
    return true;
}

static bool is_alike(const char *expected, const char *actual)
{
    while (*expected || *actual)
        if (!is_same_number(&expected, &actual) && *expected++ != *actual++)
            return false;
    return true;
}

static int compare_texts(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* The list ends with NULL. */
static char **split(char *text, const char *separators)
{
    char **items = (void *)allocate((strlen(text) + 1) * sizeof *items);
    size_t count = 0;
    while ((items[count] = strtok_r(text, separators, &text)))
        count++;
    qsort(items, count, sizeof *items, compare_texts);
    return items;
}

void expect_printed(const char *file, const char *separators)
{
    char *text = release_printed();
    if (!text)
        end(CANNOT_RUN, "what the kernels printed cannot be read");
    char **rest = split(text, separators);
    for (char **wanted = split(read_file(file), separators); *wanted; wanted++, rest++) {
        char **found = rest;
        while (*found && !is_alike(*wanted, *found))
            found++;
        if (!*found)
            end(FAILED, "the kernels did not print \"%s\"", *wanted);
        *found = *rest;
    }
    if (*rest)
        end(FAILED, "the kernels printed \"%s\", which %s lacks", *rest, file);
}
