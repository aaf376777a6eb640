/* Helpers for main.c. They are the same in every reproducer, and hold no part of the bug. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    PASSED,
    FAILED,
    CANNOT_RUN
}; /* exit statuses */

/* Where the expected results come from, and how closely they must be met. */
struct reference {
    const char *platform, *device, *driver;
    unsigned patience; /* seconds after which a call counts as hung */

    /* Without either flag, results must be exact on that driver and within the usual limits on any
     * other. */
    bool is_exact, has_limits;
    double relative, absolute;
    uint64_t ulps, integer_steps;
};

extern struct reference reference;
extern bool is_reference_driver;
extern cl_platform_id platform;
extern cl_device_id device;
extern cl_device_type device_type;
extern cl_int error;

/* Takes the first device that has the argument in its name or its platform's. Without an argument,
 * takes the reference device, or else the first. */
void begin(int argc, char **argv, struct reference expected);

/* Ends with CANNOT_RUN unless the device's answer to the query has one of the bits. */
void require(const char *feature, cl_device_info query, cl_ulong bits);

/* Prints a line and exits. */
_Noreturn void end(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define CHECK(status) check(CL_SUCCESS, status, #status, __LINE__)
#define CHECK_BUILD(program, status) check_build(program, status, __LINE__)
#define EXPECT(expected, status) check(expected, status, #status, __LINE__)
#define ANYHOW(call) ((void)(call), check(0, 0, "", __LINE__))

/* These are for queries, which other drivers may answer or refuse as they like. */
#define ASK(expected, status) \
    (error = (status), is_reference_driver ? check(expected, error, #status, __LINE__) : ANYHOW(0))
#define EXPECT_ANSWER(...) check_answer(__VA_ARGS__, sizeof(__VA_ARGS__), __LINE__)

void check(cl_int expected, cl_int status, const char *call, int line);
void check_build(cl_program program, cl_int status, int line);
void check_answer(const void *expected, size_t size, int line);

/* Room for answers, and for pointers that the driver should not follow. */
extern unsigned char scratch[64 << 20];

/* NOLINTBEGIN: these are Khronos's names */
struct _cl_command_buffer_khr;
struct _cl_mutable_command_khr;
struct _cl_semaphore_khr;
/* NOLINTEND */

/* Sets a pointer to an extension's function. */
void look_up(void *pointer, const char *name);

/* What callbacks did is in main.c as calls of their own. */
void CL_CALLBACK on_context(cl_context context, void *data);
void CL_CALLBACK on_mem(cl_mem mem, void *data);
void CL_CALLBACK on_program(cl_program program, void *data);
void CL_CALLBACK on_event(cl_event event, cl_int status, void *data);

/* The contents are followed by a NUL. */
char *read_file(const char *path);
size_t file_size(const char *path);

struct binary {
    size_t size;
    const unsigned char *bytes;
};

struct binary fetch_binary(cl_program program);

/* Until leave_includes, the path /proc/self/fd/200 leads to `root`, and the working directory is
 * `directory` within it. */
void enter_includes(const char *root, const char *directory);
void leave_includes(void);

/* The memory begins at a page boundary. */
unsigned char *allocate(size_t size);

/* From here on, pointers that the data files hold into this recorded range lead to `start`. */
void relocate(uint64_t recorded, size_t size, void *start);

/* Rows of host memory, or some parts of them. A data file holds those bytes with no gaps. */
struct place {
    unsigned char *start;
    size_t row_size, rows, slices, row_pitch, slice_pitch;
    size_t part_count;
    const size_t *parts; /* pairs of offset and size, counted without the rows' padding */
};

struct place bytes(void *start, size_t size);
struct place rows(void *start, size_t row_size, size_t count, size_t slices, size_t row_pitch,
                  size_t slice_pitch);
struct place only(struct place whole, size_t part_count, const size_t *parts);

/* A data file whose name ends in .patch is another file with some changes. It has that file's path,
 * and then for each change a newline, "OFFSET SIZE:" and so many bytes. */
void load(struct place place, const char *file);

/* Overwrites the place, so that a read which delivers nothing cannot pass. */
void spoil(struct place place);

/* Says that kernels round the next result. On another driver its real numbers may then be off by a
 * few ULP. So many elements may be further off: real numbers by `distance` or by a `share` of their
 * size, others by `steps`. */
void allow_rounding(size_t elements, double distance, double share, uint64_t steps);

/* Compares the place with the file. `types` repeats over the file; it has a letter for the first
 * byte of each element, and - for its other bytes. */
void expect(struct place place, const char *file, const char *types, const char *what);

#define AS_BYTES "b"
#define AS_ANYTHING "x" /* padding, or memory that nothing has initialised */
#define AS_CHAR "c"
#define AS_UCHAR "C"
#define AS_SHORT "s-"
#define AS_USHORT "S-"
#define AS_INT "i---"
#define AS_UINT "I---"
#define AS_LONG "l-------"
#define AS_ULONG "L-------"
#define AS_HALF "h-"
#define AS_FLOAT "f---"
#define AS_DOUBLE "d-------"
#define AS_SNORM8 "n"
#define AS_UNORM8 "N"
#define AS_SNORM16 "m-"
#define AS_UNORM16 "M-"

/* All of a buffer, an image or an allocation. Commands that use it must be complete. */
struct object {
    cl_mem mem;
    size_t region[3]; /* of an image */
    void *start;      /* of an allocation, with the next two */
    cl_context context;
    bool is_usm;
    size_t size;
};

/* Noise makes any write that the driver loses show. Zeroes are for a program that computes with
 * memory that it never wrote. */
enum fill {
    ZEROES,
    NOISE
};

void fill_new(struct object object, enum fill fill);

void expect_contents(struct object object, const char *file, const char *types, const char *what);

/* capture_printed begins to keep standard output, while `console` leads to the real one.
 * release_printed prints the kept text and returns it, or NULL if none was being kept. */
extern int console;
void capture_printed(void);
char *release_printed(void);

/* The kept text must have the file's lines or words, in any order. */
void expect_printed(const char *file, const char *separators);

/* Whether two printed numbers may stand for the same result. */
bool is_rounded_text(double expected, double actual, double last_digit);

/* Prints the first wrong elements, and gives how many there are. */
size_t compare(const unsigned char *expected, const unsigned char *actual, size_t size,
               const char *types);
