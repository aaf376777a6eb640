/* Traces that have the right checksums, but are made to do harm. */
#include "tests/safety/guards.h"

#include "tests/forge/forge.h"

SUITE(hostile);

#define STEERING "\033[2J\302\233\a\r"

static struct forgery *golden(const char *name)
{
    const char *path = text("%s/../traces/format-1/%s.cltape", g_getenv("SOURCES"), name);
    return fixture_own(forgery_load(path), (GDestroyNotify)forgery_destroy);
}

static struct cltape_value *field(struct forgery *trace, enum cltape_record_type type, size_t index)
{
    return &forgery_find(trace, type)->fields.items[index];
}

static struct cltape_value *argument(struct forgery *trace, enum cltape_function_id function,
                                     enum cltape_parameter_name name)
{
    return forgery_find_call(trace, function) + CLTAPE_ENTER_ARGS +
           cltape_functions[function].positions[name] - 1;
}

Test(hostile, no_file_is_placed_outside)
{
    g_autofree char *here = g_get_current_dir();
    const char *climb = "../../../../../../../../../../../../../../../../../../../..";
    const char *const paths[] = {text("%s/planted", here), text("%s%s/planted", climb, here),
                                 text("/%s%s/planted", climb, here), "/proc/self/cwd/planted",
                                 "../planted"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        struct forgery *trace = golden("includes");
        field(trace, CLTAPE_RECORD_INCLUDES, CLTAPE_INCLUDES_FILES)
            ->items[0]
            .items[CLTAPE_FILE_PATH] = cltape_text(paths[i]);
        *field(trace, CLTAPE_RECORD_INCLUDES, CLTAPE_INCLUDES_DIRECTORY) = cltape_text(paths[i]);
        forgery_save(trace, TRACE);
        cr_assert_neq(replay_with("--no-sandbox")->status, 0);
        run("cltape export " TRACE " --c c --no-sandbox; rm -r c");
        assert_text(run_ok("find .. -name planted")->out, "");
    }
}

/* The library makes a file when it is loaded. */
static const char *make_library(void)
{
    g_autofree char *here = g_get_current_dir();
    write_file(
        "evil.c",
        text("int creat(const char *, int);\n"
             "__attribute__((constructor)) static void run(void) { creat(\"%s/loaded\", 0600); }\n",
             here));
    run_ok("cc -shared -fPIC -o libevil.so evil.c");
    return text("%s/libevil.so", here);
}

Test(hostile, recorded_settings_are_not_applied)
{
    const char *library = make_library();
    const char *const names[] = {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "OPENCL_LAYERS",
                                 "LD_PRELOAD", "FAULTY_DRIVER"};
    struct forgery *trace = golden("buffers");
    struct cltape_value *settings = field(trace, CLTAPE_RECORD_PROCESS, CLTAPE_PROCESS_SETTINGS);
    *settings = cltape_list(&trace->arena, G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        settings->items[i] = cltape_text(text("%s=%s", names[i], library));
    forgery_save(trace, TRACE);
    assert_verdict(replay_on_faulty_with("FAULTY_EXTRAS=1", "--no-sandbox"), "match");
    cr_assert_not(file_exists("loaded"));
    replay_on_faulty_with(text("FAULTY_DRIVER=%s", library), "--no-sandbox");
    cr_assert(file_exists("loaded"));
}

/* PoCL refuses such an option, so a match shows that it never got there. */
Test(hostile, an_option_that_loads_a_library_is_dropped)
{
    struct forgery *trace = golden("buffers");
    *argument(trace, CLTAPE_ID_clBuildProgram, CLTAPE_ARG_options) =
        cltape_text(text("-Xclang -load -Xclang %s", make_library()));
    forgery_save(trace, TRACE);
    assert_contains(listed(assert_verdict(replay_with("--no-sandbox"), "match"), "adaptations"),
                    "could load a library");
    assert_contains(text_at(assert_verdict(replay_with("--strict"), "unsupported"), "reason"),
                    "-Xclang -load");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=add"), "unsupported");
    assert_contains(run_ok("cltape export " TRACE " --c c")->err, "could load a library");
    assert_lacks(read_file("c/main.c"), "libevil");
    cr_assert_not(file_exists("loaded"));
}

static void put_controls_in_texts(struct cltape_value *value)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        put_controls_in_texts(&value->items[i]);
    if (value->type == CLTAPE_VALUE_BYTES && value->count > 2 && g_ascii_isprint(value->text[1]))
        *value = cltape_text(text(STEERING "%s", value->text));
}

Test(hostile, no_text_steers_the_terminal)
{
    const char *const commands[] = {
        "info",
        "info --json",
        "dump",
        "dump --json",
        "errors",
        "errors --json",
        "replay",
        "replay --json",
        "replay --check",
        "export --c c",
        "diff --good pocl.icd --bad \"$FAULTY\",FAULTY_FAIL=clCreateKernel:-5"};
    struct forgery *trace = golden("failed-launch");
    for (guint i = 0; i < trace->records->len; i++)
        if (forgery_record(trace, i)->type != CLTAPE_RECORD_ENTER &&
            forgery_record(trace, i)->type != CLTAPE_RECORD_SIGNATURE)
            put_controls_in_texts(&forgery_record(trace, i)->fields);
    put_controls_in_texts(argument(trace, CLTAPE_ID_clCreateKernel, CLTAPE_ARG_kernel_name));
    FORGE(trace, NOTE, 0, cltape_number(CLTAPE_NOTE_GAP), cltape_text(STEERING));
    forgery_save(trace, TRACE);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *shown = run("cltape %s " TRACE " 2>&1", commands[i])->out;
        cr_assert(*shown && !strpbrk(shown, "\033\a\r") && !strstr(shown, "\302\233"), "%s",
                  commands[i]);
    }
    assert_contains(run_ok("cltape info " TRACE)->out, "\\x1b[2J\\x9b\\x07\\x0d");
    assert_contains(run_ok("cltape query " TRACE " 'SELECT kernel FROM calls'")->out, "\\x1b[2J");
}

Test(hostile, a_stored_rule_has_only_the_actions_that_a_blessing_stores)
{
    static const char *const cases[][2] = {{"flush_every = 1", "match"},
                                           {"add_options = -load plugin.so", "unsupported"},
                                           {"kernel = *\nfallback = yes", "unsupported"},
                                           {"flush_every = \xff", "unsupported"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct forgery *trace = golden("buffers");
        FORGE(trace, NOTE, 0, cltape_number(CLTAPE_NOTE_CHANGE), cltape_text("a rule"), cltape_null,
              cltape_text(text("[r]\nreason = x\nsource = x\n%s\n", cases[i][0])));
        forgery_save(trace, TRACE);
        json_t *report = assert_verdict(replay_on_pocl(), cases[i][1]);
        assert_contains(listed(report, i ? "reason" : "adaptations"),
                        i ? "the trace's rules" : "rule r");
    }
}

Test(hostile, a_query_only_reads)
{
    const char *const attempts[] = {"DROP TABLE calls",
                                    "VACUUM INTO 'made'",
                                    "ATTACH 'made' AS other",
                                    "CREATE TEMP TABLE t (x)",
                                    "PRAGMA query_only = 0",
                                    "PRAGMA journal_mode = WAL",
                                    "SELECT load_extension('./made')",
                                    "SELECT 1; DELETE FROM runs"};
    run_ok("cp " GOLDEN("buffers") " " TRACE " && cltape replay " TRACE
                                   " --db results.db && sha1sum * >../sums");
    for (size_t i = 0; i < G_N_ELEMENTS(attempts); i++) {
        assert_status(run("cltape query " TRACE " \"%s\"", attempts[i]), 2);
        assert_status(run("cltape query results.db \"%s\"", attempts[i]), 2);
    }
    run_ok("sha1sum * | cmp - ../sums");
}

static void assert_refused(struct forgery *trace, const char *reason)
{
    forgery_save(trace, TRACE);
    assert_contains(text_at(assert_verdict(replay_on_pocl(), "unsupported"), "reason"), reason);
}

/* The driver would write more into the host's memory than the replay has made room for. */
Test(hostile, an_image_is_not_taken_for_smaller_than_it_is)
{
    struct forgery *trace = golden("images");
    field(trace, CLTAPE_RECORD_MEMORY,
          offsetof(struct cltape_memory, element_size) / sizeof(uint64_t))
        ->number = 1;
    assert_refused(trace, "is not here what the trace says");
}

Test(hostile, a_failed_call_gets_no_pointer_into_the_unknown)
{
    struct forgery *trace = golden("rectangles");
    struct cltape_value *call = forgery_find_call(trace, CLTAPE_ID_clEnqueueWriteBufferRect);
    argument(trace, CLTAPE_ID_clEnqueueWriteBufferRect, CLTAPE_ARG_host_origin)->items[0].number =
        UINT64_C(1) << 62;
    struct cltape_record *record = forgery_record(trace, 0);
    while (record->fields.items != call)
        record++;
    record[1].fields.items[CLTAPE_LEAVE_STATUS] =
        cltape_number(cltape_zigzag((uint64_t)CL_INVALID_VALUE));
    forgery_save(trace, TRACE);
    assert_contains(replay_on_pocl()->out, "was skipped: there is no room for its host memory");
}
