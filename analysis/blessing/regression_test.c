/* The first part of this file stores in a blessed trace the build options and the user's rules that
 * it was blessed with, so that it needs neither to give the same results.
 *
 * Changes to build options and sources are made in the calls themselves, where every command sees
 * them. A rule's other actions are kept as its text. A NOTE at the trace's start tells of each. */
#include "analysis/blessing/regression_test.h"

#include "analysis/blessing/bless.h"
#include "analysis/blessing/deepening.h"
#include "analysis/traces/new_trace.h"
#include "analysis/traces/repack.h"
#include "format/call/build_options.h"
#include "model/programs/anchors.h"
#include "model/programs/unsafe_options.h"
#include "quirks/builds.h"

/* Build options or a source, after the changes. */
struct new_text {
    GString *text;
    struct cltape_value anchors;
};

struct change_set {
    const struct cltape_prescan *prescan;
    const char *build_options;
    GPtrArray *rules;      /* the user's that are in force */
    GPtrArray *used_rules; /* those of them that changed a call */
    GPtrArray *new_words;  /* the options that some build has gained */
    bool has_added_options;

    GHashTable *option_anchors; /* a ticket to a GArray of the recorded ones */
    GHashTable *by_call;        /* a call's number to its new_text */
    GHashTable *by_ticket;      /* the same texts, by a build's ticket */
    GHashTable *by_program;     /* the same texts, by a source's program */
    struct cltape_arena arena;
};

static GPtrArray *users_rules_in_force(struct cltape_replay_setup setup)
{
    GPtrArray *in_force = g_ptr_array_new();
    struct cltape_error ignored;
    g_autoptr(cltape_plan) plan = setup.options->rules ? cltape_plan_create(setup, &ignored) : NULL;
    if (!plan)
        return in_force;
    const char *const *kernels = (const char *const *)setup.prescan->program_table.kernels->pdata;
    for (guint i = 0; i < setup.options->rules->len; i++) {
        struct cltape_rule *rule = setup.options->rules->pdata[i];
        if (!rule->is_shipped && cltape_rule_is_in_force(plan, rule) &&
            cltape_rule_covers(rule, kernels))
            g_ptr_array_add(in_force, rule);
    }
    return in_force;
}

static void destroy_text(void *data)
{
    struct new_text *changed = data;
    g_string_free(changed->text, true);
    g_free(changed);
}

static void *lookup(GHashTable *table, uint64_t key)
{
    return g_hash_table_lookup(table, cltape_pointer(key));
}

/* Takes the marks out of a call's changed text, and keeps it. */
static struct new_text *keep(struct change_set *set, uint64_t call, const GString *marked)
{
    struct new_text *changed = g_new(struct new_text, 1);
    changed->text = g_string_new_len(marked->str, (gssize)marked->len);
    changed->anchors = cltape_anchors_unmark(changed->text, &set->arena);
    g_hash_table_insert(set->by_call, cltape_pointer(call), changed);
    return changed;
}

static void note_used(struct change_set *set, struct cltape_rule *rule)
{
    if (!g_ptr_array_find(set->used_rules, rule, NULL))
        g_ptr_array_add(set->used_rules, rule);
}

static bool has_edits(const struct change_set *set, const struct cltape_rule *rule,
                      const struct cltape_recorded_program *program)
{
    return program && program->options &&
           cltape_rule_covers(rule, cltape_program_kernels(program)) &&
           !cltape_rule_is_applied(rule, set->prescan->changes.edits);
}

static void change_source(struct change_set *set, const struct cltape_call *call,
                          const struct cltape_recorded_program *program)
{
    g_autoptr(GString) source = cltape_call_source(call, true);
    const GArray *anchors = cltape_prescan_anchors(set->prescan, program->id);
    if (anchors)
        cltape_anchors_insert(source, anchors, CLTAPE_ANCHOR_MARK);
    bool has_changed = false;
    for (guint i = 0; i < set->rules->len; i++) {
        struct cltape_rule *rule = set->rules->pdata[i];
        if (has_edits(set, rule, program) && cltape_rule_edit_source(rule, source)) {
            note_used(set, rule);
            has_changed = true;
        }
    }
    if (has_changed)
        g_hash_table_insert(set->by_program, cltape_pointer(program->id),
                            keep(set, call->number, source));
}

static void note_new_words(struct change_set *set, const char *before, const char *after)
{
    g_autoptr(GPtrArray) old = cltape_options_split(before);
    g_autoptr(GPtrArray) words = cltape_options_split(after);
    for (guint i = 0; i < words->len; i++)
        if (!g_ptr_array_find_with_equal_func(old, words->pdata[i], g_str_equal, NULL) &&
            !g_ptr_array_find_with_equal_func(set->new_words, words->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(set->new_words, g_strdup(words->pdata[i]));
}

static void change_options(struct change_set *set, const struct cltape_call *call,
                           const struct cltape_recorded_program *program)
{
    g_autoptr(GString) options = g_string_new(cltape_value_text(CLTAPE_ARG(call, options)));
    const GArray *anchors = lookup(set->option_anchors, call->ticket);
    if (anchors)
        cltape_anchors_insert(options, anchors, CLTAPE_ANCHOR_MARK);
    g_autofree char *before = g_strdup(options->str);
    bool is_link = call->function->id == CLTAPE_ID_clLinkProgram;
    for (guint i = 0; i < set->rules->len; i++) {
        struct cltape_rule *rule = set->rules->pdata[i];
        if (has_edits(set, rule, program) && cltape_rule_edit_options(rule, is_link, options))
            note_used(set, rule);
    }
    if (set->build_options && !is_link && program->made_from != CLTAPE_FROM_BINARY) {
        g_string_append_printf(options, "%s%s", options->len ? " " : "", set->build_options);
        set->has_added_options = true;
    }
    if (strcmp(options->str, before) == 0)
        return;
    note_new_words(set, before, options->str);
    g_hash_table_insert(set->by_ticket, cltape_pointer(call->ticket),
                        keep(set, call->number, options));
}

static void see_record(struct change_set *set, const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_INCLUDES)
        g_hash_table_insert(set->option_anchors,
                            cltape_pointer(CLTAPE_FIELD(record, INCLUDES_TICKET)->number),
                            cltape_anchors_of(CLTAPE_FIELD(record, INCLUDES_OPTION_ANCHORS)));
    const struct cltape_call *call = record->call;
    const struct cltape_recorded_program *program =
        record->type == CLTAPE_RECORD_LEAVE
            ? cltape_program_table_subject(&set->prescan->program_table, call)
            : NULL;
    if (program && call->function->operation == CLTAPE_OP_BUILD)
        change_options(set, call, program);
    else if (program && CLTAPE_HAS(call->function, strings))
        change_source(set, call, program);
}

/* This is a pass of its own, since the notes and a build's anchors come before what they tell of.
 */
static bool find_changes(struct change_set *set, const char *trace, struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open(trace, error);
    if (!reader)
        return false;
    struct cltape_record record;
    enum cltape_read_result result;
    while ((result = cltape_reader_next(reader, &record, error)) == CLTAPE_READ_RECORD)
        see_record(set, &record);
    cltape_reader_close(reader);
    return result == CLTAPE_READ_DONE;
}

/* A replay neither reads files that the trace lacks, nor passes a trace's unsafe options on. */
static char *explain_unstorable(const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        struct cltape_build_option option;
        if (cltape_build_option_next(&(const char *){word}, false, &option) &&
            cltape_build_option_names_path(&option))
            return g_strdup_printf("the option %s names a file or a folder that the trace would "
                                   "lack; put that code into a rule's prepend_source, or record "
                                   "the program with the option",
                                   word);
        if (cltape_options_are_unsafe(word))
            return g_strdup_printf("the option %s " CLTAPE_UNSAFE_OPTION_RISK
                                   ", so a trace cannot hold it; bless without it",
                                   word);
    }
    return NULL;
}

/* The fields of a NOTE. Any but the first may be NULL. */
struct change {
    const char *text, *options, *rule, *edits;
};

static struct cltape_value text_or_null(const char *text)
{
    return text ? cltape_text(text) : cltape_null;
}

static void add_note(struct cltape_composer *composer, GPtrArray *changes, struct change change)
{
    struct cltape_value fields[] = {cltape_number(CLTAPE_NOTE_CHANGE), cltape_text(change.text),
                                    text_or_null(change.options), text_or_null(change.rule),
                                    text_or_null(change.edits)};
    cltape_composer_add(composer, CLTAPE_RECORD_NOTE, cltape_list_of(fields, G_N_ELEMENTS(fields)));
    g_ptr_array_add(changes, g_strdup(change.text));
}

static void add_notes(const struct change_set *set, struct cltape_composer *composer,
                      GPtrArray *changes)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < set->new_words->len; i++)
        g_string_append_printf(words, "%s%s", i ? " " : "", (char *)set->new_words->pdata[i]);
    for (guint i = 0; i < set->rules->len; i++) {
        struct cltape_rule *rule = set->rules->pdata[i];
        uint64_t kept = rule->keys & CLTAPE_STORED_KEYS;
        g_autofree char *reason = cltape_rule_text(rule, CLTAPE_KEY_reason);
        g_autofree char *text =
            g_strdup_printf("the blessing stored rule %s: %s", rule->name, reason);
        g_autofree char *stored = kept ? cltape_rule_write(rule, kept) : NULL;
        g_autofree char *edits =
            g_ptr_array_find(set->used_rules, rule, NULL) ? cltape_rule_note_edits(rule) : NULL;
        if (stored || edits)
            add_note(composer, changes,
                     (struct change){text, edits ? words->str : NULL, stored, edits});
    }
    if (!set->has_added_options)
        return;
    g_autofree char *text =
        g_strconcat("the blessing added build options: ", set->build_options, NULL);
    add_note(composer, changes, (struct change){text, words->str, NULL, NULL});
}

static void enter(const struct change_set *set, struct cltape_composer *composer,
                  struct cltape_call call)
{
    const struct new_text *changed = lookup(set->by_call, call.number);
    struct cltape_value text, length;
    if (changed) {
        text = cltape_bytes(changed->text->str, changed->text->len);
        length = cltape_number(changed->text->len);
        CLTAPE_SET_ARG(&call, options, text);
        CLTAPE_SET_ARG(&call, count, cltape_number(1));
        CLTAPE_SET_ARG(&call, strings, cltape_list_of(&text, 1));
        CLTAPE_SET_ARG(&call, lengths, cltape_list_of(&length, 1));
    }
    cltape_composer_enter(composer, &call);
}

static void move_anchors(GHashTable *texts, uint64_t key, struct cltape_value *anchors)
{
    const struct new_text *changed = lookup(texts, key);
    if (changed)
        *anchors = changed->anchors;
}

static void copy_includes(const struct change_set *set, struct cltape_composer *composer)
{
    struct cltape_value copy = cltape_value_copy(&composer->arena, &composer->record.fields);
    struct cltape_value *fields = copy.items, *headers = &fields[CLTAPE_INCLUDES_HEADERS];
    move_anchors(set->by_ticket, fields[CLTAPE_INCLUDES_TICKET].number,
                 &fields[CLTAPE_INCLUDES_OPTION_ANCHORS]);
    move_anchors(set->by_program, fields[CLTAPE_INCLUDES_PROGRAM].number,
                 &fields[CLTAPE_INCLUDES_SOURCE_ANCHORS]);
    for (size_t i = 0; i < headers->count; i++) {
        struct cltape_value *header = headers->items[i].items;
        move_anchors(set->by_program, cltape_value_id(&header[CLTAPE_HEADER_PROGRAM]),
                     &header[CLTAPE_HEADER_ANCHORS]);
    }
    cltape_composer_add(composer, CLTAPE_RECORD_INCLUDES, copy);
}

static bool write_trace(const struct change_set *set, const char *path, GPtrArray *changes,
                        struct cltape_error *error)
{
    struct cltape_composer composer;
    if (!cltape_composer_begin(&composer, path, path, error))
        return false;
    for (bool has_notes = false; cltape_composer_next(&composer);) {
        const struct cltape_record *record = &composer.record;
        if (!has_notes && record->type != CLTAPE_RECORD_PROCESS) {
            add_notes(set, &composer, changes);
            has_notes = true;
        }
        if (record->type == CLTAPE_RECORD_ENTER)
            enter(set, &composer, *record->call);
        else if (record->type == CLTAPE_RECORD_LEAVE)
            cltape_composer_leave(&composer, record->call);
        else if (record->type == CLTAPE_RECORD_INCLUDES)
            copy_includes(set, &composer);
        else
            cltape_composer_add(&composer, record->type, record->fields);
    }
    return cltape_composer_finish(&composer);
}

/* Rewrites the trace at `path`, which was made from the setup's, and adds a sentence for each
 * change to `changes`. If one cannot be stored, the file stays as it is and `*reason` says why. */
static bool rewrite_with_changes(struct cltape_replay_setup setup, const char *path,
                                 GPtrArray *changes, char **reason, struct cltape_error *error)
{
    g_autoptr(GPtrArray) rules = users_rules_in_force(setup);
    g_autoptr(GPtrArray) used_rules = g_ptr_array_new();
    g_autoptr(GPtrArray) new_words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) option_anchors =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_call = g_hash_table_new_full(NULL, NULL, NULL, destroy_text);
    g_autoptr(GHashTable) by_ticket = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_program = g_hash_table_new(NULL, NULL);
    struct change_set set = {
        .prescan = setup.prescan,
        .build_options = setup.options->build_options,
        .rules = rules,
        .used_rules = used_rules,
        .new_words = new_words,
        .option_anchors = option_anchors,
        .by_call = by_call,
        .by_ticket = by_ticket,
        .by_program = by_program,
    };
    bool is_done = find_changes(&set, path, error);
    *reason = is_done ? explain_unstorable(new_words) : NULL;
    is_done = is_done && (*reason || write_trace(&set, path, changes, error));
    cltape_arena_release(&set.arena);
    return is_done;
}

enum {
    LEAST_CHECKS = 2,
    MOST_TRIES = 4
};

/* Outputs that vary would make a test that fails now and then. `*unread` is set to the object that
 * varies, if the program never read it. */
static bool check(struct cltape_session *session, struct cltape_device_list *device_list,
                  const char *blessed, cltape_id *unread, struct cltape_regression_test *result)
{
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(blessed, &session->error);
    struct cltape_replay_options options = session->options;
    options.repeat = MAX(session->repeat, LEAST_CHECKS);
    struct cltape_replay_setup setup = {prescan, device_list, &options};
    g_autoptr(cltape_replay) replay = prescan ? cltape_replay_run(setup, &session->error) : NULL;
    if (replay && replay->findings.verdict != CLTAPE_VERDICT_MATCH) {
        g_autofree char *cause = cltape_findings_explain(&replay->findings);
        result->reason = g_strconcat(CLTAPE_TARGET_VARIES ": ", cause, NULL);
        *unread = replay->findings.first.is_unread ? replay->findings.first.object : 0;
    }
    result->checks_outputs =
        replay && (replay->findings.outputs_checked || replay->findings.launch_results_checked);
    return replay;
}

static bool bless_and_check(struct cltape_session *session, struct cltape_device_list *device_list,
                            const char *blessed, struct cltape_regression_test *result)
{
    g_autoptr(GHashTable) varying = g_hash_table_new(NULL, NULL);
    for (int tries = 1;; tries++) {
        struct cltape_test_blessing test = {.varying = varying};
        if (!cltape_bless(cltape_session_setup(session, device_list), &test, blessed,
                          &result->reason, &session->error))
            return false;

        result->uses_uninitialised_memory = test.uses_uninitialised_memory;
        result->varying_objects = g_hash_table_size(varying);
        cltape_id unread = 0;
        if (!result->reason && !check(session, device_list, blessed, &unread, result))
            return false;
        if (!unread || tries == MOST_TRIES)
            return true;
        g_hash_table_add(varying, cltape_pointer(unread));
        g_clear_pointer(&result->reason, g_free);
    }
}

static bool deepen_and_check(struct cltape_session *session, struct cltape_device_list *device_list,
                             const char *blessed, struct cltape_regression_test *result)
{
    cltape_session_progress(session, "keeping the results of each launch");
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(blessed, &session->error);
    struct cltape_replay_setup setup = {prescan, device_list, &session->options};
    return prescan && cltape_deepen(setup, &result->reason, &session->error) &&
           (result->reason || check(session, device_list, blessed, &(cltape_id){0}, result));
}

/* Stores the user's options and rules. The trace must then match in a replay without
 * --build-options and --quirks. */
static bool store_changes(struct cltape_session *session, struct cltape_device_list *device_list,
                          const char *blessed, struct cltape_regression_test *result)
{
    struct cltape_replay_setup setup = {session->prescan, device_list, &session->options};
    g_autoptr(GPtrArray) shipped = cltape_rules_shipped(session->options.rules);
    if (!setup.options->build_options &&
        !(setup.options->rules && setup.options->rules->len > shipped->len))
        return true;
    cltape_session_progress(session, "storing the options and rules");
    if (!rewrite_with_changes(setup, blessed, result->changes, &result->reason, &session->error))
        return false;
    result->is_unstorable = result->reason;
    if (result->reason)
        return true;
    struct cltape_replay_options plain = session->options;
    plain.build_options = NULL;
    plain.rules = shipped;
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(blessed, &session->error);
    setup = (struct cltape_replay_setup){prescan, device_list, &plain};
    g_autoptr(cltape_replay) replay = prescan ? cltape_replay_run(setup, &session->error) : NULL;
    if (replay && replay->findings.verdict != CLTAPE_VERDICT_MATCH) {
        g_autofree char *cause = cltape_findings_explain(&replay->findings);
        result->reason = g_strconcat("the trace cannot hold what the options and rules change, "
                                     "and fails without them (",
                                     cause,
                                     "); record the program with that change, and with "
                                     "--from-source, and bless that trace",
                                     NULL);
        result->is_unstorable = true;
    }
    return replay;
}

static bool compare(struct cltape_session *session, struct cltape_device_list *device_list,
                    struct cltape_regression_test *result)
{
    g_autoptr(cltape_replay) replay = cltape_session_replay(session, device_list);
    if (!replay)
        return false;
    const struct cltape_findings *findings = &replay->findings;
    result->device = replay->devices->len ? g_strdup(replay->devices->pdata[0]) : NULL;
    if (findings->verdict == CLTAPE_VERDICT_MATCH)
        return true;
    bool is_worse = !findings->first.message[0] ||
                    findings->first.stats.telltales & 1U << CLTAPE_TELLTALE_NOT_DELIVERED ||
                    cltape_verdict_is_death(findings->verdict);
    *(is_worse ? &result->reason : &result->correction) = cltape_findings_explain(findings);
    return true;
}

/* The machine that runs the test then needs no compiler to judge a difference. */
static bool write_with_facts(struct cltape_session *session, const char *blessed, const char *path,
                             struct cltape_regression_test *result)
{
    cltape_session_progress(session, "storing the facts");
    struct cltape_repack_options options = {.inspection = &session->options, .is_quick = true};
    struct cltape_repacking repacking;
    bool is_done = cltape_repack(blessed, path, options, &repacking, &session->error);
    result->lacking_facts = repacking.coverage.lacking;
    return is_done;
}

bool cltape_regression_test_make(struct cltape_session *session,
                                 struct cltape_device_list *device_list, const char *path,
                                 bool is_deep, struct cltape_regression_test *result)
{
    g_autoptr(cltape_cleaner) folder = cltape_scratch_folder(&session->error);
    if (!folder)
        return false;
    g_autofree char *blessed = g_build_filename(folder->path, "blessed.cltape", NULL);
    cltape_session_progress(session, "replaying");
    if (!compare(session, device_list, result))
        return false;
    /* What the kernels and the compiler print has been shown once. */
    session->options.is_quiet = true;
    is_deep |= session->prescan->is_deep;
    return (result->reason || bless_and_check(session, device_list, blessed, result)) &&
           (result->reason || !is_deep ||
            deepen_and_check(session, device_list, blessed, result)) &&
           (result->reason || store_changes(session, device_list, blessed, result)) &&
           (result->reason || write_with_facts(session, blessed, path, result));
}
