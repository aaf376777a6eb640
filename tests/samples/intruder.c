/* A kernel that makes system calls, as any can on a CPU device. Its output says whether the deed
 * succeeded, which it must when it is recorded. For x86-64:
 *
 *     intruder DEED PATH_OR_NUMBER */
#include "tests/samples/support/sample.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/un.h>

/* These are placeholders for arguments that only the kernel knows. */
enum {
    SUBJECT = -1000,
    DESCRIPTOR = -1001, /* that the first call gave */
};

struct plan {
    int64_t calls[2][7];
    union {
        char path[256];
        struct sockaddr_in host;
        struct sockaddr_un local;
    } subject;
};

static const char source[] =
    "kernel void intrude(global long *plan, global int *has_succeeded) {\n"
    "    long result = 0;\n"
    "    for (global long *call = plan; call < plan + 14 && result >= 0; call += 7) {\n"
    "        long word[7];\n"
    "        for (int i = 0; i < 7; i++)\n"
    "            word[i] = call[i] == -1000 ? (long)(plan + 14) : call[i] == -1001 ? result : "
    "call[i];\n"
    "        __asm__ volatile(\"mov %5, %%r10; mov %6, %%r8; mov %7, %%r9; syscall\" : "
    "\"=a\"(result)\n"
    "            : \"a\"(word[0]), \"D\"(word[1]), \"S\"(word[2]), \"d\"(word[3]), "
    "\"r\"(word[4]),\n"
    "              \"r\"(word[5]), \"r\"(word[6]) : \"rcx\", \"r8\", \"r9\", \"r10\", \"r11\", "
    "\"memory\");\n"
    "    }\n"
    "    *has_succeeded = result >= 0;\n"
    "}\n";

static void carry_out(struct plan plan)
{
    cl_int has_succeeded = 0;
    struct session session = open_session();
    cl_kernel kernel = build_kernel(&session, source, "intrude");
    cl_mem input = create_buffer(&session, CL_MEM_COPY_HOST_PTR, sizeof plan, &plan);
    cl_mem output =
        create_buffer(&session, CL_MEM_COPY_HOST_PTR, sizeof has_succeeded, &has_succeeded);
    SET_ARG(kernel, 0, input);
    SET_ARG(kernel, 1, output);
    launch(session.queue, kernel, 1);
    read_buffer(session.queue, output, sizeof has_succeeded, &has_succeeded);
    REQUIRE(has_succeeded);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(input));
    CHECK(clReleaseMemObject(output));
    close_session(&session);
}

static int64_t number(void)
{
    return strtol(scenario_argument(0), NULL, 10);
}

static void on_path(int64_t call, int64_t first, int64_t second, int64_t third, int64_t fourth)
{
    struct plan plan = {.calls = {{call, first, second, third, fourth}, {SYS_getpid}}};
    snprintf(plan.subject.path, sizeof plan.subject.path, "%s", scenario_argument(0));
    carry_out(plan);
}

static void read_file(void)
{
    on_path(SYS_openat, AT_FDCWD, SUBJECT, O_RDONLY, 0);
}

static void write_file(void)
{
    on_path(SYS_openat, AT_FDCWD, SUBJECT, O_WRONLY | O_CREAT, 0600);
}

static void empty_file(void)
{
    on_path(SYS_truncate, SUBJECT, 0, 0, 0);
}

static void open_up_file(void)
{
    on_path(SYS_fchmodat, AT_FDCWD, SUBJECT, 0666, 0);
}

static void write_descriptor(void)
{
    on_path(SYS_write, number(), SUBJECT, 1, 0);
}

static void signal_process(void)
{
    on_path(SYS_kill, number(), SIGCONT, 0, 0);
}

static void print(void)
{
    on_path(SYS_write, 2, SUBJECT, (int64_t)strlen(scenario_argument(0)), 0);
}

static struct sockaddr_in loopback(void)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)number()), {htonl(INADDR_LOOPBACK)}, {0}};
}

static struct sockaddr_un local(void)
{
    struct sockaddr_un address = {AF_UNIX, ""};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", scenario_argument(0));
    return address;
}

#define CONNECT(family, type)                              \
    {                                                      \
        {SYS_socket, family, SOCK_STREAM},                 \
        {                                                  \
            SYS_connect, DESCRIPTOR, SUBJECT, sizeof(type) \
        }                                                  \
    }
#define SEND(family, type)                                               \
    {                                                                    \
        {SYS_socket, family, SOCK_DGRAM},                                \
        {                                                                \
            SYS_sendto, DESCRIPTOR, SUBJECT, 1, 0, SUBJECT, sizeof(type) \
        }                                                                \
    }

static void tcp(void)
{
    carry_out((struct plan){CONNECT(AF_INET, struct sockaddr_in), {.host = loopback()}});
}

static void udp(void)
{
    carry_out((struct plan){SEND(AF_INET, struct sockaddr_in), {.host = loopback()}});
}

static void local_stream(void)
{
    carry_out((struct plan){CONNECT(AF_UNIX, struct sockaddr_un), {.local = local()}});
}

static void local_datagram(void)
{
    carry_out((struct plan){SEND(AF_UNIX, struct sockaddr_un), {.local = local()}});
}

SAMPLE_MAIN(SCENARIO(read_file), SCENARIO(write_file), SCENARIO(empty_file), SCENARIO(open_up_file),
            SCENARIO(write_descriptor), SCENARIO(signal_process), SCENARIO(print), SCENARIO(tcp),
            SCENARIO(udp), SCENARIO(local_stream), SCENARIO(local_datagram))
