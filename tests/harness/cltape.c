#include "tests/harness/cltape.h"

#include "tests/harness/fixture.h"

static const char *quoted(const char *word)
{
    return fixture_own(g_shell_quote(word), g_free);
}

const struct run *try_record(const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    return run("cltape record -o " TRACE " -- %s", command);
}

const struct run *record(const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    const struct run *recording = try_record("%s", command);
    cr_assert(recording->status == 0 && file_exists(TRACE), "failed: %s", run_describe(recording));
    return recording;
}

const char *programs_errors(const struct run *recording)
{
    g_autoptr(GRegex) ours =
        g_regex_new("^cltape: .*\\n", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return fixture_own(g_regex_replace_literal(ours, recording->err, -1, 0, "", 0, NULL), g_free);
}

const struct run *replay_with(const char *format, ...)
{
    const char *options;
    FORMAT_ARGUMENTS(options, format);
    return run("cltape replay " TRACE " --json %s", options);
}

const struct run *replay_on_pocl(void)
{
    return replay_with("--on pocl.icd");
}

const struct run *replay_on_faulty(const char *variables_format, ...)
{
    const char *variables;
    FORMAT_ARGUMENTS(variables, variables_format);
    return replay_with("--on \"$FAULTY\"%s%s", variables[0] ? "," : "", quoted(variables));
}

const struct run *replay_on_faulty_with(const char *variables, const char *options)
{
    return replay_with("--on \"$FAULTY\",%s %s", quoted(variables), options);
}

void record_kernel(const char *scenario, const char *source, const char *options, int local_size)
{
    write_file("compute.cl", source);
    record("kernel_file %s compute.cl %s %d", scenario, quoted(options), local_size);
}

const char *listed(json_t *report, const char *path)
{
    return json_as_text(value_at(report, path));
}

static int status_of_verdict(const char *verdict)
{
    if (g_str_equal(verdict, "match") || g_str_equal(verdict, "runnable"))
        return 0;
    return g_str_equal(verdict, "unsupported") ? 125 : 1;
}

json_t *check_verdict(const char *place, const struct run *replay, const char *verdict)
{
    json_t *report = json_of(replay);
    cr_assert(g_str_equal(text_at(report, "verdict"), verdict), "%s: expected %s from %s", place,
              verdict, run_describe(replay));
    check_status(place, replay, status_of_verdict(verdict));
    return report;
}

json_t *trace_info(void)
{
    return json_of(run_ok("cltape info " TRACE " --json"));
}

json_t *trace_errors(void)
{
    return json_of(run_ok("cltape errors " TRACE " --json"));
}

json_t *query(const char *sql_format, ...)
{
    const char *sql;
    FORMAT_ARGUMENTS(sql, sql_format);
    return json_of(run_ok("cltape query " TRACE " %s --json", quoted(sql)));
}

static json_t *query_value(const char *sql, json_type type)
{
    json_t *rows = query("%s", sql);
    json_t *row = json_array_get(rows, 0);
    json_t *value = json_object_iter_value(json_object_iter(row));
    cr_assert(json_array_size(rows) == 1 && json_object_size(row) == 1 &&
                  json_typeof(value) == type,
              "expected one value from %s, got %s", sql, json_as_text(rows));
    return value;
}

long long query_number(const char *sql_format, ...)
{
    const char *sql;
    FORMAT_ARGUMENTS(sql, sql_format);
    return json_integer_value(query_value(sql, JSON_INTEGER));
}

const char *query_text(const char *sql_format, ...)
{
    const char *sql;
    FORMAT_ARGUMENTS(sql, sql_format);
    return json_string_value(query_value(sql, JSON_STRING));
}

long long count_calls(const char *function)
{
    return query_number("SELECT count(*) FROM calls WHERE function = '%s'", function);
}

long long call_id(const char *function, int nth)
{
    return query_number("SELECT id FROM calls WHERE function = '%s' ORDER BY id LIMIT 1 OFFSET %d",
                        function, nth - 1);
}
