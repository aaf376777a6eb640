#include "tests/safety/guards.h"

#include <seccomp.h>
#include <unistd.h>

void make_fail(const char *system_call, int failure)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    cr_assert_eq(seccomp_rule_add(filter, SCMP_ACT_ERRNO((uint32_t)failure),
                                  seccomp_syscall_resolve_name(system_call), 0),
                 0);
    if (seccomp_load(filter) != 0)
        cr_skip_test("this system has no seccomp");
    seccomp_release(filter);
}

const char *without_privileges(void)
{
    return geteuid() ? "" : "setpriv --bounding-set -all --inh-caps -all ";
}

const char *with_little_memory(void)
{
    return *g_getenv("FOREIGN") ? "" : "prlimit --as=1073741824 ";
}
