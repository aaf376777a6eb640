#include "replayer/sandbox/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SOCKET_TYPE_MASK = 0xf,

    /* Newer calls have one number on all processors, and libseccomp may not know their names. */
    FCHMODAT2 = 452,
    SETXATTRAT = 463,
    REMOVEXATTRAT = 466,
    FILE_SETATTR = 469,
};

// clang-format off
static const int refused[] = {
    /* These lead to the network, or into other processes. */
    SCMP_SYS(connect), SCMP_SYS(accept), SCMP_SYS(accept4), SCMP_SYS(ptrace),
    SCMP_SYS(process_vm_readv), SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd),
    SCMP_SYS(pidfd_send_signal), SCMP_SYS(tkill), SCMP_SYS(rt_sigqueueinfo), SCMP_SYS(rt_tgsigqueueinfo),
    SCMP_SYS(shmget), SCMP_SYS(shmat), SCMP_SYS(shmctl), SCMP_SYS(msgget), SCMP_SYS(msgsnd),
    SCMP_SYS(msgrcv), SCMP_SYS(msgctl), SCMP_SYS(semget), SCMP_SYS(semop), SCMP_SYS(semtimedop),
    SCMP_SYS(semctl), SCMP_SYS(mq_open), SCMP_SYS(mq_unlink),
    SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key),
    SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(unshare), SCMP_SYS(setns),
    /* These change files in ways that Landlock does not see, or not in all versions. */
    SCMP_SYS(truncate), SCMP_SYS(setxattr), SCMP_SYS(lsetxattr), SCMP_SYS(fsetxattr),
    SCMP_SYS(removexattr), SCMP_SYS(lremovexattr), SCMP_SYS(fremovexattr),
    SETXATTRAT, REMOVEXATTRAT, FILE_SETATTR,
};

/* Linkers and caches make these on their own files, and some give up if they fail. */
static const int ignored[] = {
    SCMP_SYS(chmod), SCMP_SYS(fchmod), SCMP_SYS(fchmodat), FCHMODAT2,
    SCMP_SYS(chown), SCMP_SYS(lchown), SCMP_SYS(fchown), SCMP_SYS(fchownat),
    SCMP_SYS(utime), SCMP_SYS(utimes), SCMP_SYS(futimesat), SCMP_SYS(utimensat),
};

/* No filter can see what these are asked to do. */
static const int hidden[] = {SCMP_SYS(io_uring_setup), SCMP_SYS(openat2)};
// clang-format on

bool cltape_system_calls_can_filter(void)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL, 0, 0) != 0 && errno == EFAULT;
}

/* The functions that add rules return 0, or a negative errno. */

static int answer_all(scmp_filter_ctx filter, const int *calls, size_t count, uint32_t failure)
{
    int status = 0;
    for (size_t i = 0; !status && i < count; i++)
        status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(failure), calls[i], 0);
    return status;
}

/* NVIDIA's driver does not start without a local socket. Since nothing may connect, only one for
 * datagrams could reach another program. */
static int refuse_by_argument(scmp_filter_ctx filter)
{
    const scmp_datum_t self = (scmp_datum_t)getpid(), emptying = O_TRUNC | O_RDONLY;
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } rules[] = {
        {SCMP_SYS(socket), {0, SCMP_CMP_NE, AF_UNIX, 0}},
        {SCMP_SYS(socket), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_DGRAM}},
        {SCMP_SYS(socket), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_RAW}},
        {SCMP_SYS(socketpair), {0, SCMP_CMP_NE, AF_UNIX, 0}},
        {SCMP_SYS(socketpair), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_DGRAM}},
        {SCMP_SYS(socketpair), {1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_RAW}},
        {SCMP_SYS(kill), {0, SCMP_CMP_NE, self, 0}},
        {SCMP_SYS(tgkill), {0, SCMP_CMP_NE, self, 0}},
        {SCMP_SYS(open), {1, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE, emptying}},
        {SCMP_SYS(openat), {2, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE, emptying}},
    };
    int status = 0;
    for (size_t i = 0; !status && i < G_N_ELEMENTS(rules); i++)
        status = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EACCES), rules[i].call, 1,
                                        &rules[i].condition);
    return status;
}

bool cltape_system_calls_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    /* Older kernels would otherwise turn off speculation, which slows a CPU device. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    int status = filter ? refuse_by_argument(filter) : -ENOMEM;
    status = status ? status : answer_all(filter, refused, G_N_ELEMENTS(refused), EACCES);
    status = status ? status : answer_all(filter, ignored, G_N_ELEMENTS(ignored), 0);
    status = status ? status : answer_all(filter, hidden, G_N_ELEMENTS(hidden), ENOSYS);
    status = status ? status : seccomp_load(filter);
    seccomp_release(filter);
    errno = -status;
    return !status;
}
