/* C-Vise and spirv-reduce ask a script whether each candidate is "interesting". Ours only leaves
 * the candidate in the reducer's folder, and waits for a file with the answer:
 *
 *     reducer --> script --> PID.candidate --> cltape --fork--> judge
 *                    ^------ PID.yes, PID.no <----'
 *
 * So each judge begins with the session's open targets and options, and several work at once. */
#include "analysis/minimizing/reduction.h"
#include "common/driver_memory.h"
#include "model/programs/tokens.h"
#include "replayer/inspection/subprocess.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char script[] =
    "#!/bin/sh\n"
    "name=${0%/*}/$$\n"
    "rm -f \"$name.yes\" \"$name.no\"\n"
    "cp \"${1:-kernel.cl}\" \"$name.part\" && mv \"$name.part\" \"$name.candidate\" || exit 1\n"
    "until [ -e \"$name.yes\" ] || [ -e \"$name.no\" ]; do sleep 0.02; done\n"
    "[ -e \"$name.yes\" ]\n";

/* C-Vise cannot work in the sandbox, so it gets only passes that take the source for plain text.
 * None of them renames anything. */
static const char *const pass_lists[] = {
    [CLTAPE_PASSES_ON_LINES] = "lines:0 lines:1 lines:2 lines:3 lines:4 lines:10 ternary:b "
                               "ternary:c indent:regular lines:None",
    [CLTAPE_PASSES_ON_TOKENS] =
        "balanced:parens-to-zero balanced:curly-only clex:rm-toks-8 clex:rm-toks-7 clex:rm-toks-6 "
        "clex:rm-toks-5 clex:rm-toks-4 clex:rm-toks-3 clex:rm-toks-2 clex:rm-toks-1 "
        "balanced:parens-only lines:10 ternary:b ternary:c",
};

/* The rest of the time is for the steps that follow. */
static const double time_shares[] = {
    [CLTAPE_PASSES_ON_LINES] = 0.7, [CLTAPE_PASSES_ON_TOKENS] = 0.85};

static const double poll_seconds = 0.005;

enum {
    SPIRV_HEADER_WORDS = 5,
    SPIRV_OP_UNDEF = 1,
};

struct judge_process {
    pid_t process;
    pid_t script; /* 0 once it has gone, since the reducer no longer cares */
    char *key, *trace;
    size_t size;
};

struct service {
    struct cltape_reducer *reducer;
    struct cltape_worker *worker;
    GArray *judges;
    GHashTable *verdicts; /* "yes" or "no" by key */
    size_t best_size;
};

/* Returns a text that is the same for sources that differ only in layout. Free it. */
static char *key_of(const struct service *service, GBytes *code, size_t *size)
{
    const char *bytes = g_bytes_get_data(code, size);
    if (service->reducer->culprit->is_spirv)
        return g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, code);
    g_autoptr(GArray) tokens = cltape_tokens_split(bytes);
    g_autofree char *text = cltape_tokens_join(tokens, 0, tokens->len);
    *size = strlen(text);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
}

/* One of spirv-reduce's passes turns operands into undefined values. */
static size_t count_undefined(GBytes *module)
{
    size_t size, uses = 0;
    const uint32_t *words = g_bytes_get_data(module, &size);
    size_t count = size / sizeof *words;
    for (size_t at = SPIRV_HEADER_WORDS; at + 2 < count; at += MAX(words[at] >> 16, 1))
        for (size_t i = at; (uint16_t)words[at] == SPIRV_OP_UNDEF && i < count; i++)
            uses += words[i] == words[at + 2];
    return uses;
}

static bool is_plausible(const struct cltape_reducer *reducer, GBytes *code)
{
    return reducer->culprit->is_spirv
               ? count_undefined(code) <= count_undefined(reducer->culprit->code)
               : cltape_source_is_plausible(reducer, g_bytes_get_data(code, NULL));
}

static void answer(const struct service *service, pid_t asker, const char *verdict)
{
    g_autofree char *path =
        g_strdup_printf("%s/%d.%s", cltape_worker_scratch(service->worker), asker, verdict);
    g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR, NULL);
}

/* The trace of a candidate that counts is left for the parent. */
static _Noreturn void run_judge(struct cltape_reducer *reducer, GBytes *code, const char *trace)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    _exit(!cltape_candidate_judge(reducer, (struct cltape_edit){.code = code}, trace));
}

static void take_candidate(struct service *service, pid_t asker, GBytes *code)
{
    struct cltape_minimizer *minimizer = service->reducer->minimizer;
    struct judge_process judge = {.script = asker};
    g_autofree char *key = key_of(service, code, &judge.size);
    const char *known = g_hash_table_lookup(service->verdicts, key);
    minimizer->result->candidates += !known;
    if (known || !is_plausible(service->reducer, code)) {
        answer(service, asker, known ? known : "no");
        return;
    }
    judge.key = g_steal_pointer(&key);
    judge.trace = cltape_minimizer_next_path(minimizer);
    fflush(NULL);
    if ((judge.process = fork()) == 0)
        run_judge(service->reducer, code, judge.trace);
    g_array_append_val(service->judges, judge);
    if (judge.process < 0)
        minimizer->has_failed = !CLTAPE_FAIL(&minimizer->session->error,
                                             "cannot start a process: %s", g_strerror(errno));
}

static void take_candidates(struct service *service)
{
    const char *folder = cltape_worker_scratch(service->worker);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *code = NULL;
        size_t size;
        if (!g_str_has_suffix(name, ".candidate") || !g_file_get_contents(path, &code, &size, NULL))
            continue;
        g_unlink(path);
        g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&code), size);
        take_candidate(service, (pid_t)g_ascii_strtoll(name, NULL, 10), bytes);
    }
}

/* A candidate that the reducer has passed over may still be the smallest. */
static void take_verdict(struct service *service, struct judge_process *judge, bool counts)
{
    struct cltape_minimizer *minimizer = service->reducer->minimizer;
    if (counts && judge->size < service->best_size) {
        struct cltape_blessed_cut *candidate = cltape_blessed_cut_open(
            judge->trace, minimizer->best->written, &minimizer->session->error);
        minimizer->has_failed |= !candidate || !cltape_candidate_adopt(service->reducer, candidate);
        service->best_size = judge->size;
    } else {
        g_unlink(judge->trace);
    }
    if (!judge->script)
        return;
    g_hash_table_insert(service->verdicts, g_steal_pointer(&judge->key), counts ? "yes" : "no");
    answer(service, judge->script, counts ? "yes" : "no");
}

static void reap_judges(struct service *service, bool is_over)
{
    for (guint i = service->judges->len; i-- > 0;) {
        struct judge_process *judge = &g_array_index(service->judges, struct judge_process, i);
        int status = -1;
        if (judge->process > 0 && judge->script && (is_over || kill(judge->script, 0) != 0)) {
            judge->script = 0;
            kill(judge->process, SIGTERM);
        }
        if (judge->process > 0 && waitpid(judge->process, &status, is_over ? 0 : WNOHANG) == 0)
            continue;
        take_verdict(service, judge, status == 0);
        g_free(judge->key);
        g_free(judge->trace);
        g_array_remove_index_fast(service->judges, i);
    }
}

static GBytes *describe_passes(enum cltape_reducer_passes passes)
{
    g_auto(GStrv) names = g_strsplit(pass_lists[passes], " ", 0);
    GString *json = g_string_new("{\"first\": [], \"last\": [], \"main\": [");
    for (char **name = names; *name; name++)
        g_string_append_printf(json, "%s{\"pass\": \"%.*s\", \"arg\": \"%s\"}",
                               name == names ? "" : ", ", (int)strcspn(*name, ":"), *name,
                               strchr(*name, ':') + 1);
    return g_string_free_to_bytes(g_string_append(json, "]}"));
}

static struct cltape_worker *start(const struct cltape_reducer *reducer, char *program,
                                   enum cltape_reducer_passes passes)
{
    struct cltape_session *session = reducer->minimizer->session;
    bool is_spirv = reducer->culprit->is_spirv;
    g_autofree char *cores = g_strdup_printf("--n=%u", g_get_num_processors());
    g_autoptr(GBytes) test = g_bytes_new_static(script, strlen(script));
    g_autoptr(GBytes) pass_group = describe_passes(passes);
    char *cvise[] = {program,
                     cores,
                     "--tidy",
                     "--shaddap",
                     "--skip-key-off",
                     "--timeout=9999",
                     "--pass-group-file",
                     "passes.json",
                     "test",
                     "kernel.cl",
                     NULL};
    char *spirv_reduce[] = {
        program, "--step-limit=100000", "module.spv", "-o", "reduced.spv", "--", "./test", NULL};
    struct cltape_subprocess subprocess = {
        is_spirv ? spirv_reduce : cvise,
        .files = {{is_spirv ? "module.spv" : "kernel.cl", reducer->culprit->code},
                  {"test", test},
                  {"passes.json", pass_group}},
        .keeps_errors = true,
        .is_unconfined = !is_spirv || session->options.is_unconfined,
    };
    return cltape_subprocess_start(&subprocess, &session->error);
}

/* C-Vise has the status 0 even if it cannot begin. */
static void note_breakdown(const struct service *service, const char *name, bool has_asked)
{
    struct cltape_worker_exit end = cltape_worker_wait(service->worker);
    if (cltape_workers_interruption() ||
        (has_asked && end.ending == CLTAPE_WORKER_EXITED && !end.code))
        return;
    g_autoptr(GBytes) printed = cltape_worker_printed(service->worker);
    size_t size = 0;
    const char *bytes = printed ? g_bytes_get_data(printed, &size) : NULL;
    g_autofree char *text = g_strchomp(g_strndup(size ? bytes : "", size));
    cltape_remarks_add(&service->reducer->minimizer->result->notes, "%s ended early: %s", name,
                       strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text);
}

static void serve(struct service *service, const char *name, double deadline)
{
    struct cltape_reducer *reducer = service->reducer;
    struct cltape_reduction *result = reducer->minimizer->result;
    unsigned candidates = result->candidates;
    bool is_running = true;
    for (double shown_at = 0;
         cltape_reducer_goes_on(reducer) && cltape_events_now() < deadline &&
         (is_running = cltape_worker_outlasts(service->worker, poll_seconds));) {
        take_candidates(service);
        reap_judges(service, false);
        if (cltape_events_now() < shown_at + 1)
            continue;
        shown_at = cltape_events_now();
        cltape_reducer_show_progress(reducer, name);
    }
    reap_judges(service, true);
    result->is_out_of_time = is_running && !reducer->minimizer->has_failed;
    if (!is_running)
        note_breakdown(service, name,
                       result->candidates > candidates || reducer->culprit->is_spirv);
}

bool cltape_reducers_run(struct cltape_reducer *reducer, enum cltape_reducer_passes passes)
{
    bool is_spirv = reducer->culprit->is_spirv;
    const char *name = is_spirv ? "spirv-reduce" : "cvise";
    g_autofree char *program = g_find_program_in_path(name);
    if (!program)
        cltape_remarks_add(&reducer->minimizer->result->notes,
                           "%s is not in PATH, so the kernel itself is not cut down; install the "
                           "package %s",
                           name, is_spirv ? "spirv-tools" : "cvise");
    if (!program || !cltape_reducer_goes_on(reducer))
        return program;
    g_autoptr(cltape_worker) worker = start(reducer, program, passes);
    reducer->minimizer->has_failed = !worker;
    g_autoptr(GArray) judges = g_array_new(false, false, sizeof(struct judge_process));
    g_autoptr(GHashTable) verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct service service = {reducer, worker, judges, .verdicts = verdicts};
    g_hash_table_insert(verdicts, key_of(&service, reducer->culprit->code, &service.best_size),
                        "yes");
    double now = cltape_events_now(),
           share = time_shares[is_spirv ? CLTAPE_PASSES_ON_TOKENS : passes];
    if (worker)
        serve(&service, name, now + share * (reducer->deadline - now));
    return true;
}
