#include "replayer/engine/operations/builds.h"

#include "model/programs/build_log.h"
#include "model/programs/unsafe_options.h"
#include "replayer/engine/operations/includes.h"
#include "replayer/engine/operations/operations.h"
#include "replayer/plan/abilities.h"
#include "replayer/sandbox/sandbox.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum {
    POLL_MICROSECONDS = 1000
};

struct build_check {
    uint64_t thread;
    struct cltape_value program, device;
    cl_build_status status;
};

/* The number of the last call whose callback has come. */
static atomic_uintptr_t called_back;

static void CL_CALLBACK on_built(cl_program program, void *call)
{
    (void)program;
    called_back = (uintptr_t)call;
}

static cl_build_status build_status(const struct cltape_engine *engine, cl_program program,
                                    cl_device_id device)
{
    cl_build_status status = CL_BUILD_NONE;
    engine->cl->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                      &status, NULL);
    return status;
}

/* Gives the first of a program's devices on which its build has this status, or NULL. */
static cl_device_id device_with(const struct cltape_engine *engine, cl_program program,
                                cl_build_status status)
{
    struct cltape_arena arena = {0};
    struct cltape_value devices = cltape_info_ask(
        &arena, engine->driver.slots[CLTAPE_ID_clGetProgramInfo], program, CL_PROGRAM_DEVICES);
    cl_device_id found = NULL;
    for (size_t at = 0; !found && at + sizeof found <= devices.count; at += sizeof found) {
        cl_device_id device = cltape_pointer(cltape_load(devices.bytes + at, sizeof device));
        found = build_status(engine, program, device) == status ? device : NULL;
    }
    cltape_arena_release(&arena);
    return found;
}

static cl_program program_of(const struct cltape_invocation *invocation)
{
    return cltape_pointer(CLTAPE_HAS(invocation->function, program)
                              ? CLTAPE_WORD(invocation, program)
                              : invocation->result);
}

/* The program need not have waited for its callback, so one that never comes must not hang this. */
static bool is_over(const struct cltape_engine *engine, const struct cltape_invocation *invocation)
{
    cl_program program = program_of(invocation);
    return called_back == invocation->call->number ||
           (!device_with(engine, program, CL_BUILD_IN_PROGRESS) &&
            (device_with(engine, program, CL_BUILD_SUCCESS) ||
             device_with(engine, program, CL_BUILD_ERROR)));
}

static void call_with_callback(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    CLTAPE_WORD(invocation, pfn_notify) = (uintptr_t)on_built;
    CLTAPE_WORD(invocation, user_data) = invocation->call->number;
    cltape_engine_allow_wait(engine);
    cltape_invocation_call(engine, invocation);
    while (invocation->status == CL_SUCCESS && !is_over(engine, invocation))
        g_usleep(POLL_MICROSECONDS);

    /* A driver may report a failure now or only to the callback. The BUILD records decide. */
    cl_int recorded = invocation->recorded_result.status;
    invocation->is_status_free =
        !invocation->pairing->is_identical &&
        (recorded == CL_SUCCESS || cltape_is_build_failure(recorded)) &&
        (invocation->status == CL_SUCCESS || cltape_is_build_failure(invocation->status));
}

/* A program that was built for one device after another would now be built twice for one. */
static bool is_built_already(struct cltape_engine *engine,
                             const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *program = CLTAPE_OBJECT(engine, call, program, PROGRAM);
    if (!program || !engine->objects.has_merged_devices ||
        invocation->recorded_result.status != CL_SUCCESS)
        return false;
    const char *earlier = program->program.options;
    program->program.options = g_intern_string(cltape_value_text(CLTAPE_ARG(call, options)));
    const cl_device_id *devices = CLTAPE_POINTER(invocation, device_list);
    if (!earlier || !devices || CLTAPE_WORD(invocation, num_devices) != 1 ||
        build_status(engine, program->handle, *devices) != CL_BUILD_SUCCESS)
        return false;
    if (earlier != program->program.options)
        cltape_engine_make_inconclusive(engine,
                                        "one device stands in for several whose builds differed");
    return earlier == program->program.options &&
           cltape_engine_adapt(engine, "a program is built once for devices that are now one");
}

static bool drop_unsafe_options(struct cltape_engine *engine, GString *options)
{
    g_autofree char *unsafe = cltape_unsafe_options_remove(options);
    if (!unsafe)
        return true;
    cltape_engine_make_inconclusive(engine,
                                    "a build option was dropped that " CLTAPE_UNSAFE_OPTION_RISK);
    return cltape_engine_adapt(engine, "build option %s is dropped: it " CLTAPE_UNSAFE_OPTION_RISK,
                               unsafe) ||
           cltape_engine_refuse(engine,
                                "the build option %s " CLTAPE_UNSAFE_OPTION_RISK
                                "; without --strict, it is dropped",
                                unsafe);
}

/* A varied source stands for a program's last good build, and for no other. */
static bool fits_varied_source(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_recorded_program *program = cltape_program_of(engine, invocation->call);
    if (!cltape_program_is_varied(&engine->varied, program))
        return true;
    if (invocation->recorded_result.status != CL_SUCCESS)
        return cltape_invocation_skip(engine, invocation, NULL);
    return g_strcmp0(program->options, cltape_value_text(CLTAPE_ARG(invocation->call, options))) ==
               0 ||
           cltape_engine_refuse(engine, "%s cannot be varied, since it is built in several ways",
                                cltape_object_label(program->id).text);
}

/* A build, a compile or a link is over before the next call, even if it has a callback. */
void cltape_builds_run(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    cltape_arguments_merge_devices(invocation);
    cltape_builds_note_site(engine, CLTAPE_ARG(call, program), call);
    if (!fits_varied_source(engine, invocation) || is_built_already(engine, invocation))
        return;

    g_autoptr(GString) options = g_string_new(cltape_value_text(CLTAPE_ARG(call, options)));
    if (!cltape_includes_enter(engine, call, options))
        return;
    if (drop_unsafe_options(engine, options)) {
        if (*cltape_value_text(CLTAPE_ARG(call, options)))
            CLTAPE_WORD(invocation, options) = (uintptr_t)options->str;
        (CLTAPE_WORD(invocation, pfn_notify) ? call_with_callback
                                             : cltape_invocation_call)(engine, invocation);
    }
    cltape_includes_leave(engine);
}

void cltape_builds_note_site(struct cltape_engine *engine, const struct cltape_value *program,
                             const struct cltape_call *call)
{
    struct cltape_object *object = CLTAPE_OBJECT_IN(engine, program, PROGRAM);
    if (object)
        object->program.last_build = cltape_site_of(call);
}

/* Keeps a BUILD record, to be checked at its thread's next CALLBACK or LEAVE of a build. */
void cltape_builds_expect(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct build_check check = {record->thread, *CLTAPE_FIELD(record, BUILD_PROGRAM),
                                *CLTAPE_FIELD(record, BUILD_DEVICE),
                                (cl_build_status)CLTAPE_FIELD(record, BUILD_STATUS)->number};
    if (!engine->build_checks)
        engine->build_checks = g_array_new(false, false, sizeof check);
    if (check.status == CL_BUILD_SUCCESS || check.status == CL_BUILD_ERROR)
        g_array_append_val(engine->build_checks, check);
}

static char *read_log(const struct cltape_engine *engine, cl_program program, cl_device_id device)
{
    struct cltape_arena arena = {0};
    struct cltape_value log =
        cltape_info_ask_of(&arena, CLTAPE_ID_clGetProgramBuildInfo, &engine->driver, program,
                           (uintptr_t)device, CL_PROGRAM_BUILD_LOG);
    char *text = cltape_includes_restore_paths(engine, cltape_value_text(&log));
    cltape_arena_release(&arena);
    return text;
}

/* Gives the log of a program whose build failed, and otherwise "". */
static char *log_of_failure(const struct cltape_engine *engine, cl_program program)
{
    cl_device_id device = program ? device_with(engine, program, CL_BUILD_ERROR) : NULL;
    return device ? read_log(engine, program, device) : g_strdup("");
}

/* Gives ": " and the log's first error, or "". */
static char *first_error(const char *log)
{
    g_autoptr(GPtrArray) errors = cltape_build_log_errors(log);
    g_autofree char *first = errors->len ? cltape_build_error_describe(errors->pdata[0]) : NULL;
    return first ? g_strconcat(": ", first, NULL) : g_strdup("");
}

char *cltape_builds_first_error(const struct cltape_engine *engine, cl_program program)
{
    if (device_with(engine, program, CL_BUILD_SUCCESS))
        return NULL;
    g_autofree char *log = log_of_failure(engine, program);
    return first_error(log);
}

static bool has_failed_to_build(const struct cltape_invocation *invocation)
{
    return invocation->function->operation == CLTAPE_OP_BUILD &&
           cltape_is_build_failure(invocation->status);
}

static char *explain_lack(const struct cltape_engine *engine, const struct cltape_pairing *pairing,
                          struct cltape_recorded_program *program, const char *log)
{
    g_autofree char *error = first_error(log);
    if (!engine->options->is_unconfined && strstr(error, g_strerror(EACCES)))
        return g_strconcat("the sandbox hides a file from the compiler", error,
                           "; " CLTAPE_SANDBOX_ADVICE, NULL);
    g_autofree char *lack = cltape_dialect_explain(pairing, program, log);
    if (lack)
        cltape_engine_suggest_portable(engine);
    if (lack && engine->options->only_checks)
        cltape_remarks_count(&engine->findings->lacks, engine->site, lack, 1);
    return lack ? g_strconcat("this compiler lacks ", lack, error, NULL) : NULL;
}

char *cltape_builds_lack(const struct cltape_engine *engine,
                         const struct cltape_invocation *invocation)
{
    if (!has_failed_to_build(invocation))
        return NULL;
    g_autofree char *log = log_of_failure(engine, program_of(invocation));
    return explain_lack(engine, invocation->pairing, cltape_program_of(engine, invocation->call),
                        log);
}

char *cltape_builds_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation)
{
    /* A refused option is named in the log too, though the build has not begun. */
    bool has_log =
        has_failed_to_build(invocation) || (cltape_is_option_error(invocation->status) &&
                                            invocation->function->operation == CLTAPE_OP_BUILD);
    if (!has_log || !program_of(invocation))
        return NULL;
    g_autofree char *log =
        has_failed_to_build(invocation)
            ? log_of_failure(engine, program_of(invocation))
            : read_log(engine, program_of(invocation), invocation->pairing->device_handle);
    cltape_engine_log(engine, CLTAPE_LOG_BUILD_LOG, invocation->call->number, log, strlen(log));
    return first_error(log);
}

static struct cltape_label label_build(cl_build_status status)
{
    return status == CL_BUILD_SUCCESS ? (struct cltape_label){"CL_BUILD_SUCCESS"}
                                      : (struct cltape_label){"CL_BUILD_ERROR"};
}

static void check_build(struct cltape_engine *engine, const struct build_check *check)
{
    const struct cltape_object *program = CLTAPE_OBJECT_IN(engine, &check->program, PROGRAM);
    const struct cltape_object *device = CLTAPE_OBJECT_IN(engine, &check->device, DEVICE);
    if (!program || !program->handle || !device || !device->handle)
        return;
    cl_build_status status = build_status(engine, program->handle, device->handle);
    if ((status == CL_BUILD_ERROR) == (check->status == CL_BUILD_ERROR) || status == CL_BUILD_NONE)
        return;
    struct cltape_difference details = {
        .object = program->id,
        .expected = label_build(check->status),
        .actual = label_build(status),
        .status = status == CL_BUILD_ERROR ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS};
    g_autofree char *log = log_of_failure(engine, program->handle);
    g_autofree char *error = first_error(log);
    g_autofree char *lack =
        status == CL_BUILD_ERROR
            ? explain_lack(
                  engine, device->pairing,
                  cltape_program_table_find(&engine->plan->prescan->program_table, program->id),
                  log)
            : NULL;
    cltape_engine_log(engine, CLTAPE_LOG_BUILD_LOG, program->program.last_build.call, log,
                      strlen(log));
    if (lack)
        cltape_engine_refuse(engine, "the build failed: %s", lack);
    cltape_engine_differ(engine, program->program.last_build, &details,
                         "the build ended with %s, but %s when recorded%s", details.actual.text,
                         details.expected.text, error);
}

void cltape_builds_check(struct cltape_engine *engine, uint64_t thread)
{
    for (guint i = engine->build_checks ? engine->build_checks->len : 0; i-- > 0;) {
        const struct build_check *check =
            &g_array_index(engine->build_checks, struct build_check, i);
        if (check->thread == thread) {
            check_build(engine, check);
            g_array_remove_index(engine->build_checks, i);
        }
    }
}
