/* Whatever a command is told to write, and however it ends, no other file is lost and no draft is
 * left behind. */
#include "tests/harness/faults.h"

#include <signal.h>

SUITE(outputs);

enum {
    FOR_EVER = 100000,
    POLL_US = 1000,
    MOST_DESCRIPTORS = 16,
};

static const char *all_names(void)
{
    return run_ok("find . -mindepth 1 | sort")->out;
}

/* Gives the recording once its trace holds a launch. */
static struct run *start_endless_recording(void)
{
    struct run *recording =
        run_start("exec cltape record -o " TRACE " -- heartbeat beat pulse %d", FOR_EVER);
    run_ok("until cltape dump " TRACE " 2>&1 | grep -q clEnqueueNDRangeKernel; do sleep 0.1; done");
    return recording;
}

static void end_recording(struct run *recording)
{
    kill(-recording->group, SIGTERM);
    run_finish(recording);
}

/* Returns once the process has a draft open, with or without a name. */
static void await_draft(const struct run *writer)
{
    for (;; g_usleep(POLL_US))
        for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
            g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", writer->group, descriptor);
            g_autofree char *path = g_file_read_link(link, NULL);
            if (path && (strstr(path, "/#") || strstr(path, ".cltape-draft-")))
                return;
        }
}

Test(outputs, none_replaces_a_file_of_another_kind)
{
    static const char *const files[] = {"trace", "index", "results", "page", "timeline", "rules"};
    static const char *const commands[][2] = {
        {"trace", "record -o %s -- everyday three_calls"},
        {"trace", "repack " TRACE " -o %s"},
        {"trace", "bless " TRACE " --on pocl.icd -o %s"},
        {"trace", "extract " TRACE " --call $LAUNCH -o %s"},
        {"trace", "minimize " TRACE " --good pocl.icd --bad \"$FAULTY,FAULTY_CORRUPT=add\" -o %s"},
        {"index", "index " TRACE " -o %s"},
        {"results", "replay " TRACE " --db %s"},
        {"page", "report " TRACE " -o %s"},
        {"timeline", "export " TRACE " --timeline %s"},
        {"", "export " TRACE " --c %s"},
        {"", "replay " TRACE " --dump-outputs %s"},
    };
    record("everyday two_kernels");
    write_file("rules", "[mine]\nwarn = Beware\nreason = It is broken\nsource = a test\n");
    run_ok("cp " TRACE " trace && cltape index " TRACE " -o index && cltape replay " TRACE
           " --db results && cltape report " TRACE " -o page && cltape export " TRACE
           " --timeline timeline");
    long long launch = launch_id("add", 1);
    const char *before = run_ok("cksum *")->out, *names = all_names();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        for (size_t at = 0; at < G_N_ELEMENTS(files); at++) {
            if (strcmp(files[at], commands[i][0]) == 0)
                continue;
            g_autoptr(GString) command = g_string_new(commands[i][1]);
            g_string_replace(command, "%s", files[at], 1);
            const struct run *refusal = run("LAUNCH=%lld; cltape %s", launch, command->str);
            assert_status(refusal, 2);
            assert_contains(refusal->err, files[at]);
        }
    assert_text(run_ok("cksum *")->out, before);
    assert_text(all_names(), names);
}

Test(outputs, each_replaces_a_file_of_its_own_kind_also_through_a_link)
{
    static const char *const commands[] = {"repack a -o", "index a -o", "report a -o",
                                           "export a --timeline"};
    record("everyday three_calls");
    run_ok("mv " TRACE " short && ln -s file link");
    record("everyday two_kernels");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        run_ok("rm -f file && cp short a && cltape %s file", commands[i]);
        const char *first = run_ok("cksum file")->out;
        run_ok("cp " TRACE " a && cltape %s link && test -L link", commands[i]);
        cr_assert_str_neq(run_ok("cksum file")->out, first, "%s", commands[i]);
    }
}

Test(outputs, the_recorded_programs_input_is_not_replaced)
{
    record("everyday three_calls");
    run_ok("cp " TRACE " original");
    assert_status(run("cltape record -o " TRACE " -- everyday three_calls ./" TRACE), 2);
    assert_status(run("cltape record -o " TRACE " -- everyday three_calls --in=" TRACE), 2);
    assert_status(run("cltape record -o " TRACE " -- everyday three_calls <" TRACE), 2);
    run_ok("cmp original " TRACE);
}

Test(outputs, a_second_recording_to_one_name_gets_a_file_of_its_own)
{
    struct run *first = start_endless_recording();
    assert_contains(run_ok("cltape record -o " TRACE " -- everyday two_kernels")->err,
                    "t.2.cltape");
    end_recording(first);
    run_ok("cltape verify " TRACE " && cltape verify t.2.cltape");
    assert_contains(run_ok("cltape info " TRACE)->out, "heartbeat");
    assert_contains(run_ok("cltape info t.2.cltape")->out, "two_kernels");
}

Test(outputs, a_trace_that_is_being_recorded_is_not_replaced)
{
    struct run *recording = start_endless_recording();
    const struct run *refusal = run("cltape repack " TRACE);
    assert_status(refusal, 2);
    assert_contains(refusal->err, "still being recorded");
    assert_contains(run_ok("cltape repack " TRACE " -o part.cltape")->err, "its calls so far");
    assert_status(run("cltape repack part.cltape -o " TRACE), 2);
    end_recording(recording);
    cr_assert_gt(number_at(json_of(run_ok("cltape verify --json " TRACE)), "calls"),
                 number_at(json_of(run("cltape verify --json part.cltape")), "calls"));
}

Test(outputs, an_interrupted_command_leaves_nothing_behind)
{
    static const char *const commands[] = {"repack " TRACE, "repack " TRACE " -o new",
                                           "index " TRACE " -o new"};
    static const int signals[] = {SIGINT, SIGKILL};
    record("loads launches 100000");
    const char *before = run_ok("cksum *")->out, *names = all_names();
    for (size_t i = 0; i < G_N_ELEMENTS(commands) * G_N_ELEMENTS(signals); i++) {
        struct run *writer = run_start("exec cltape %s", commands[i / G_N_ELEMENTS(signals)]);
        await_draft(writer);
        kill(-writer->group, signals[i % G_N_ELEMENTS(signals)]);
        assert_status(run_finish(writer), 128 + signals[i % G_N_ELEMENTS(signals)]);
        /* After a signal that cannot be caught, another process removes the draft. */
        if (signals[i % G_N_ELEMENTS(signals)] == SIGKILL)
            run_ok("while ls .cltape-draft-*; do sleep 0.02; done");
        assert_text(all_names(), names);
    }
    assert_text(run_ok("cksum *")->out, before);
}

Test(outputs, an_interrupted_export_leaves_no_folder)
{
    record("everyday two_kernels");
    const char *names = all_names();
    static const int signals[] = {SIGINT, SIGKILL};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct run *export = run_start("exec cltape export " TRACE " --c c --on %s",
                                       faulty("FAULTY_HANG=clCreateKernel"));
        run_ok("until test -d .cltape-draft-*; do sleep 0.02; done");
        kill(-export->group, signals[i]);
        assert_status(run_finish(export), 128 + signals[i]);
        run_ok("while test -d .cltape-draft-*; do sleep 0.02; done");
        assert_text(all_names(), names);
    }
}

Test(outputs, a_full_disk_leaves_the_old_file)
{
    record("bulk noise");
    run_ok("cp " TRACE " original");
    const char *names = all_names();
    const struct run *repack = run("ulimit -f 64 && cltape repack " TRACE);
    assert_status(repack, 2);
    assert_contains(repack->err, "cannot write " TRACE);
    run_ok("cmp original " TRACE);
    assert_text(all_names(), names);
}

/* `bulk noise` has 16 outputs of 1 MiB each. The shell's limit counts blocks of 512 bytes. */
Test(outputs, a_limit_on_the_size_of_files_holds_for_each_dump_alone)
{
    record("bulk noise");
    run_ok("ulimit -f 2048 && cltape replay " TRACE " --dump-outputs all");
    assert_text(run_ok("cat all/* | wc -c")->out, "16777216\n");
    const struct run *replay = run("ulimit -f 2047 && cltape replay " TRACE " --dump-outputs none");
    assert_status(replay, 2);
    assert_contains(replay->err, "choose another folder for --dump-outputs");
    assert_text(run("ls none")->out, "");
}

static const struct run *dump_onto_disk(const char *size)
{
    return run("unshare -rm sh -c 'mount -t tmpfs -o size=%s none disk && "
               "cltape replay " TRACE " --dump-outputs disk/out >&2; echo $?; "
               "cat disk/out/* | wc -c'",
               size);
}

Test(outputs, dumps_take_their_room_once_and_those_that_fit_stay)
{
    if (run("mkdir disk && unshare -rm mount -t tmpfs none disk")->status != 0)
        cr_skip_test("this system allows no private mounts");
    record("bulk noise");
    assert_text(dump_onto_disk("17m")->out, "0\n16777216\n");
    const struct run *replay = dump_onto_disk("5500k");
    assert_text(replay->out, "2\n5242880\n");
    assert_contains(replay->err, "No space left on device");
}

Test(outputs, a_reproducer_goes_only_into_a_new_or_empty_folder)
{
    record("everyday two_kernels");
    run_ok("mkdir empty && cltape export " TRACE " --c empty && cltape export " TRACE " --c a/b/");
    assert_text(run_ok("ls -A empty")->out, run_ok("ls -A a/b")->out);
    write_file("empty/main.c", "edited");
    assert_contains(run("cltape export " TRACE " --c empty")->err, "is not empty");
    assert_text(read_file("empty/main.c"), "edited");
}

Test(outputs, a_pipe_gets_the_output_and_nothing_else)
{
    record("everyday two_kernels");
    run_ok("cltape repack " TRACE " -o /dev/stdout | cat >copy && cltape verify copy");
    run_ok("cltape index " TRACE " -o /dev/stdout | cat >index && cltape query index 'SELECT 1'");
    cr_assert_gt(
        length_at(json_of(run_ok("cltape export " TRACE " --timeline /dev/stdout")), "traceEvents"),
        0);
}
