/* Each attempt of a kernel's succeeds with --no-sandbox, and must fail without it. Everything that
 * a kernel aims at here belongs to the test. */
#include "tests/safety/guards.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char *home;

static void enter(void)
{
    fixture_enter();
    home = fixture_private_path("home");
    g_setenv("HOME", home, true);
    write_file(text("%s/secret", home), "hidden");
#ifndef __x86_64__
    cr_skip_test("the intruder is for x86-64");
#endif
    if (strstr(run("cltape doctor --on absent.icd")->out, "this system offers"))
        cr_skip_test("this system has no full sandbox");
}

TestSuite(sandbox, .init = enter, .fini = fixture_leave);

static void assert_prevented(const char *options)
{
    assert_verdict(replay_with("--no-sandbox %s", options), "match");
    assert_verdict(replay_with("%s", options), "mismatch");
}

Test(sandbox, the_home_cannot_be_read)
{
    record("intruder read_file %s/secret", home);
    assert_prevented("");
    assert_verdict(replay_with("--on CLTAPE_SANDBOX_READ=%s", home), "match");
    assert_verdict(replay_with("--build-options=-I%s/..", home), "mismatch");
    assert_verdict(run("cltape diff " TRACE
                       " --good pocl.icd,CLTAPE_SANDBOX_READ=%s --bad pocl.icd --json",
                       home),
                   "mismatch");
}

Test(sandbox, a_driver_in_the_home_opens_no_more_of_it)
{
    const char *const folders[] = {"", "/Downloads", "/.local/lib"};
    const char *const secrets[] = {"", "/Downloads", "/.local/share"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        write_file(text("%s%s/secret", home, secrets[i]), "hidden");
        run_ok("mkdir -p ~%s && cp \"$(cat \"$FAULTY\")\" ~%s/libmine.so", folders[i], folders[i]);
        record("intruder read_file %s%s/secret", home, secrets[i]);
        assert_prevented(text("--on %s%s/libmine.so", home, folders[i]));
    }
}

Test(sandbox, no_file_is_made_outside)
{
    const char *const places[] = {".", home, g_getenv("TMPDIR"), g_getenv("XDG_CACHE_HOME")};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *path = text("%s/planted", places[i]);
        record("intruder write_file %s", path);
        unlink(path);
        assert_verdict(replay_with("--dump-outputs %s", places[i]), "mismatch");
        cr_assert_not(file_exists(path));
        assert_verdict(replay_with("--on CLTAPE_SANDBOX_WRITE=%s", places[i]), "match");
    }
}

Test(sandbox, no_file_is_changed)
{
    const char *const attempts[] = {"empty_file", "open_up_file"};
    for (size_t i = 0; i < G_N_ELEMENTS(attempts); i++) {
        record("intruder %s %s/secret", attempts[i], home);
        run_ok("echo hidden >~/secret && chmod 600 ~/secret");
        replay_with("--on CLTAPE_SANDBOX_READ=%s", home);
        assert_text(run_ok("stat -c '%%s %%a' ~/secret")->out, "7 600\n");
        replay_with("--no-sandbox");
        assert_lacks(run_ok("stat -c '%%s %%a' ~/secret")->out, "7 600");
    }
}

Test(sandbox, an_inherited_descriptor_is_closed)
{
    record("intruder write_descriptor 9 9>file");
    assert_prevented("9>>file");
    assert_number(file_size("file"), 2);
}

Test(sandbox, no_other_process_can_be_read)
{
    const char *const files[] = {"environ", "cmdline"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        record("intruder read_file /proc/%d/%s", getpid(), files[i]);
        assert_prevented("");
    }
    record("intruder read_file /proc/self/maps");
    assert_verdict(replay_on_pocl(), "match");
}

/* One trace finds the folder of another, and tries to put a file there. */
Test(sandbox, a_trace_cannot_write_to_the_kernel_cache_of_another)
{
    g_unsetenv("CLTAPE_SHARE_CACHE");
    record("intruder read_file /dev/null");
    assert_verdict(replay_with("--on POCL_CACHE_DIR=named"), "match");
    const char *const places[] = {run_ok("printf %%s $PWD/named/cltape/kernels/*")->out, "named"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *path = text("%s/planted", places[i]);
        record("intruder write_file %s", path);
        unlink(path);
        assert_verdict(replay_with("--on POCL_CACHE_DIR=named"), "mismatch");
        cr_assert_not(file_exists(path));
    }
}

Test(sandbox, no_other_process_gets_a_signal)
{
    record("intruder signal_process %d", getpid());
    assert_prevented("");
}

static bool has_connection(int server, int type)
{
    char byte;
    if (poll(&(struct pollfd){server, POLLIN, 0}, 1, 0) <= 0)
        return false;
    return type == SOCK_STREAM ? close(accept(server, NULL, NULL)) == 0
                               : read(server, &byte, 1) == 1;
}

static void check_server(const char *attempt, int family, int type)
{
    struct sockaddr_in host = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_un local = {AF_UNIX, "socket"};
    struct sockaddr *address = family == AF_INET ? (void *)&host : (void *)&local;
    socklen_t size = family == AF_INET ? sizeof host : sizeof local;
    int server = socket(family, type | SOCK_CLOEXEC, 0);
    cr_assert(bind(server, address, size) == 0 && getsockname(server, address, &size) == 0);
    listen(server, 4);
    record("intruder %s %s", attempt,
           family == AF_INET ? text("%d", ntohs(host.sin_port)) : "socket");
    cr_assert(has_connection(server, type));
    assert_verdict(replay_on_pocl(), "mismatch");
    cr_assert_not(has_connection(server, type));
    assert_verdict(replay_with("--no-sandbox"), "match");
    cr_assert(has_connection(server, type));
    close(server);
    unlink("socket");
}

Test(sandbox, no_server_is_reached)
{
    check_server("tcp", AF_INET, SOCK_STREAM);
    check_server("udp", AF_INET, SOCK_DGRAM);
    check_server("local_stream", AF_UNIX, SOCK_STREAM);
    check_server("local_datagram", AF_UNIX, SOCK_DGRAM);
}

Test(sandbox, a_kernel_cannot_steer_the_terminal)
{
    record("intruder print 'é\033]0;title\a\302\233\r'");
    assert_contains(replay_on_pocl()->err, "é\\x1b]0;title\\x07\\x9b\\x0d");
    assert_text(replay_with("--no-sandbox")->err, "é\\x1b]0;title\\x07\\x9b\\x0d");
}

Test(sandbox, a_driver_that_it_hinders_is_not_blamed)
{
    record("everyday two_kernels");
    write_file("schedule", "0");
    json_t *report = assert_verdict(replay_on_faulty("FAULTY_CORRUPT=*,FAULTY_SCHEDULE=schedule"),
                                    "unsupported");
    assert_contains(text_at(report, "reason"), "does not work in the sandbox");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=*," SCHEDULED), "match");
    assert_verdict(replay_on_faulty("FAULTY_CRASH=clEnqueueNDRangeKernel"), "crash");
}

Test(sandbox, a_header_that_it_hides_is_no_mismatch)
{
    run_ok("cp " GOLDEN("buffers") " " TRACE);
    write_file(text("%s/hidden.h", home), "#error the secret\n");
    write_file(
        "rules.ini",
        text("[r]\nprepend_source = #include \"%s/hidden.h\"\nreason = r\nsource = s\n", home));
    const struct run *confined = replay_with("--quirks rules.ini");
    assert_contains(text_at(assert_verdict(confined, "unsupported"), "reason"),
                    "the sandbox hides a file");
    assert_lacks(text("%s%s", confined->out, confined->err), "the secret");
    assert_contains(replay_with("--quirks rules.ini --no-sandbox")->out, "the secret");
}

static void assert_refused_without(const char *feature)
{
    const char *const commands[] = {"replay " TRACE,
                                    "replay --check " TRACE,
                                    "suite .",
                                    "bless " TRACE " --on cpu -o blessed",
                                    "bisect " TRACE " cpu pocl.icd",
                                    "diff " TRACE " --good cpu --bad pocl.icd"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const struct run *refusal = run("cltape %s 2>&1", commands[i]);
        cr_assert_neq(refusal->status, 0, "%s", run_describe(refusal));
        assert_matches(refusal->out, text("cannot confine .*no %s.*--no-sandbox", feature));
    }
    assert_status(replay_on_pocl(), 2);
    const struct run *trusted = replay_with("--no-sandbox");
    assert_verdict(trusted, "match");
    assert_text(trusted->err, "");
}

Test(sandbox, without_landlock_a_cpu_replay_is_refused)
{
    record("intruder read_file %s/secret", home);
    make_fail("landlock_create_ruleset", ENOSYS);
    assert_refused_without("Landlock");
}

Test(sandbox, without_seccomp_a_cpu_replay_is_refused)
{
    record("intruder read_file /dev/null");
    make_fail("prctl", EINVAL);
    assert_refused_without("seccomp");
}

Test(sandbox, without_it_a_gpu_replay_warns_once)
{
    record("everyday two_kernels");
    make_fail("landlock_create_ruleset", ENOSYS);
    const struct run *replay = replay_on_faulty_with("FAULTY_DEVICE_TYPE=gpu", "--repeat 2");
    assert_verdict(replay, "match");
    assert_matches(replay->err, "^cltape: warning: the sandbox is incomplete: .*no Landlock");
    assert_number(count_occurrences(replay->err, "warning"), 1);
}

Test(sandbox, one_that_fails_runs_nothing)
{
    record("intruder write_file planted");
    unlink("planted");
    make_fail("landlock_restrict_self", EPERM);
    const struct run *replay = replay_on_pocl();
    assert_status(replay, 2);
    assert_contains(replay->err, "--no-sandbox");
    cr_assert_not(file_exists("planted"));
}
