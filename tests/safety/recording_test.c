/* Whatever happens to the disk or the collector, the program goes on and the trace is readable. */
#include "tests/safety/guards.h"

#include "tests/samples/heartbeat.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

SUITE(recording);

enum {
    KILLS = 200,
    AT_ONCE = 4,
    LATEST_KILL_MS = 450,
    MOST_LOST_MS = 200,
    FOR_EVER = 100000,
    REPLAYED_SHARE = 10,
};

static void assert_program_went_on(const struct run *recording, const char *cause)
{
    assert_status(recording, 0);
    assert_matches(recording->err, text("^cltape: warning: .*%s", cause));
}

static void assert_readable_part(const char *trace)
{
    const struct run *check = run("cltape verify %s --json", trace);
    assert_status(check, 1);
    cr_assert_gt(number_at(json_of(check), "calls"), 0);
    assert_verdict(run("cltape replay %s --json", trace), "match");
}

Test(recording, a_device_without_room)
{
    assert_program_went_on(run("cltape record -o /dev/full -- bulk noise"), "No space left");
}

Test(recording, a_disk_that_fills_up)
{
    const char *script = "mount -t tmpfs -o size=5m none disk || exit 77; "
                         "cltape record -o disk/t.cltape -- bulk noise && cp disk/t.cltape .";
    if (run("mkdir disk && unshare -rm mount -t tmpfs none disk")->status)
        cr_skip_test("this user cannot mount a small disk");
    assert_program_went_on(run("unshare -rm sh -c '%s'", script), "cut short: No space left");
    assert_readable_part(TRACE);
}

Test(recording, a_limit_on_file_sizes)
{
    assert_program_went_on(run("prlimit --fsize=5000000 cltape record -o " TRACE " -- bulk noise"),
                           "cut short: File too large");
    assert_readable_part(TRACE);
}

Test(recording, a_pipe_whose_reader_leaves)
{
    assert_program_went_on(
        run("mkfifo pipe; head -c 5000000 pipe >" TRACE " & cltape record -o pipe -- bulk noise"),
        "Broken pipe");
    assert_readable_part(TRACE);
}

Test(recording, sync_asks_the_disk_and_survives_its_error)
{
    make_fail("fdatasync", EIO);
    assert_lacks(record("mistakes compile_error")->err, "warning");
    assert_program_went_on(run("cltape record --sync -o " TRACE " -- mistakes compile_error"),
                           "cut short: Input/output error");
    assert_readable_part(TRACE);
}

Test(recording, sync_serves_many_threads)
{
    run_ok("cltape record --sync -o " TRACE " -- concurrency workers_with_own_queues");
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment"), "mismatch");
}

static struct pulse read_pulse(const char *name)
{
    struct pulse pulse = {0};
    int file = open(name, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, &pulse, sizeof pulse) < 0)
        cr_assert_fail("cannot read %s", name);
    close(file);
    return pulse;
}

static void kill_collector_of(const char *options)
{
    struct run *recording =
        run_start("exec cltape record %s -o " TRACE " -- heartbeat beat pulse 500", options);
    while (read_pulse("pulse").beats < 40)
        g_usleep(1000);
    kill(read_pulse("pulse").collector, SIGKILL);
    assert_program_went_on(run_finish(recording), "the collector was killed");
    assert_text(recording->out, "done\n");
    assert_readable_part(TRACE);
}

/* The program goes on to send more than the shared memory holds. */
Test(recording, a_killed_collector)
{
    kill_collector_of("");
}

Test(recording, a_collector_that_is_killed_while_the_program_waits_for_it)
{
    kill_collector_of("--sync");
}

struct victim {
    const char *trace, *pulse;
    bool syncs;
    struct run *recording;
    gint64 delay_us, due_us; /* the second is 0 until the program is there */
    bool is_dead;
};

/* The collector goes first, so that it saves nothing after the program's death. */
static bool kill_if_due(struct victim *victim)
{
    struct pulse pulse = read_pulse(victim->pulse);
    if (pulse.program && !victim->due_us)
        victim->due_us = g_get_monotonic_time() + victim->delay_us;
    if (victim->is_dead || !victim->due_us || g_get_monotonic_time() < victim->due_us)
        return false;
    kill(pulse.collector, SIGKILL);
    kill(-victim->recording->group, SIGKILL);
    run_finish(victim->recording);
    waitpid(pulse.collector, NULL, 0);
    waitpid(pulse.program, NULL, 0);
    return victim->is_dead = true;
}

/* Time is counted in the program's beats, so that a stalled machine fails no test. Gives whether
 * any was lost. */
static bool check_remains(const struct victim *victim, bool replays)
{
    long long launches = 0, beats = read_pulse(victim->pulse).beats;
    if (file_exists(victim->trace) && file_size(victim->trace)) {
        assert_status(run("cltape verify %s", victim->trace), 1);
        launches = number_at(json_of(run_ok("cltape info %s --json", victim->trace)), "launches");
    }
    /* With --sync, a launch goes ahead once the collector is dead. */
    cr_assert_leq(beats - launches, victim->syncs ? 1 : MOST_LOST_MS / PULSE_PAUSE_MS,
                  "%s has %lld of %lld launches", victim->trace, launches, beats);
    if (replays && launches)
        assert_verdict(run("cltape replay %s --json", victim->trace), "match");
    unlink(victim->trace);
    return beats - launches > 1;
}

Test(recording, killing_everything_loses_at_most_200_ms_and_with_sync_no_launch)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    run_ok("heartbeat beat pulse 1"); /* compiles the kernel */
    int losses = 0;
    for (int first = 0; first < KILLS; first += AT_ONCE) {
        struct victim victims[AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++) {
            struct victim *victim = &victims[i];
            *victim =
                (struct victim){text("%d.cltape", first + i), text("%d.pulse", first + i), i == 0,
                                .delay_us = g_rand_int_range(random, 0, LATEST_KILL_MS * 1000)};
            victim->recording =
                run_start("exec cltape record %s -o %s -- heartbeat beat %s %d",
                          victim->syncs ? "--sync" : "", victim->trace, victim->pulse, FOR_EVER);
        }
        for (int dead = 0, i = 0; dead < AT_ONCE; i++, g_usleep(250))
            dead += kill_if_due(&victims[i % AT_ONCE]);
        for (int i = 0; i < AT_ONCE; i++)
            losses += check_remains(&victims[i], (first + i) % REPLAYED_SHARE == 0);
    }
    cr_assert_gt(losses, 0, "no kill came while anything was unwritten");
}
