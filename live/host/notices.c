#include "common/text.h"
#include "live/host/live.h"

#include <stdio.h>

/* What is known of each rule, by its place among all. */
static struct rule_state {
    atomic_bool has_acted;
    char *_Atomic idle_line;
} states[CLTAPE_MOST_RULES + 1];

static GMutex lock;
static GHashTable *said;
static uint64_t process; /* that made the idle lines; a child that it forks inherits them */

static char *make_line(const char *text)
{
    g_autofree char *safe = cltape_escape_controls(text, -1);
    return g_strconcat("cltape: ", safe, "\n", NULL);
}

void cltape_live_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *line = make_line(text);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!said)
        said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_add(said, line))
        fputs(line, stderr);
}

static struct rule_state *state_of(const struct cltape_rule *rule)
{
    guint index = 0;
    g_ptr_array_find(cltape_live.rules, rule, &index);
    return &states[MIN(index, CLTAPE_MOST_RULES)];
}

/* The trace's calls show all that a rule does, apart from the limits and extensions. */
static void tell_recorder(const struct cltape_rule *rule)
{
    g_autofree char *reason = cltape_rule_text(rule, CLTAPE_KEY_reason);
    g_autofree char *text =
        g_strdup_printf("it was recorded under rule %s: %s", rule->name, reason);
    g_autofree char *stored =
        rule->keys & CLTAPE_LIMIT_KEYS ? cltape_rule_write(rule, CLTAPE_LIMIT_KEYS) : NULL;
    g_autofree char *edits =
        rule->keys & CLTAPE_COMPILER_KEYS ? cltape_rule_note_edits(rule) : NULL;
    cltape_live.recorder->note_change(text, stored, edits, NULL, NULL);
}

void cltape_live_note_rule(const struct cltape_rule *rule, const char *deed)
{
    if (atomic_exchange(&state_of(rule)->has_acted, true))
        return;
    cltape_live_say("rule %s: %s", rule->name, deed);
    if (cltape_live.recorder && cltape_rule_is_workaround(rule))
        tell_recorder(rule);
}

void cltape_live_note_idle_rule(const struct cltape_rule *rule, char *why, bool matches)
{
    g_autofree char *cause = why;
    struct rule_state *state = state_of(rule);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (rule->is_shipped || (state->idle_line && !matches))
        return;
    g_autofree char *text =
        g_strdup_printf("warning: rule %s had no effect: %s", rule->name,
                        cause ? cause
                        : rule->keys & CLTAPE_KEY_BIT(kernel)
                            ? "the program has no such kernel, or nothing to change in it"
                            : "the program did nothing that it changes");
    g_free(atomic_exchange(&state->idle_line, make_line(text)));
    process = cltape_os_process_id();
}

/* This takes no lock, since Windows has ended the other threads wherever they were. */
__attribute__((destructor)) static void tell_of_idle_rules(void)
{
    for (size_t i = 0; process == cltape_os_process_id() && i < G_N_ELEMENTS(states); i++)
        if (states[i].idle_line && !states[i].has_acted)
            fputs(states[i].idle_line, stderr);
}

void cltape_live_report(G_GNUC_UNUSED const struct cltape_request *request, enum cltape_notice kind,
                        const struct cltape_rule *rule, const char *text)
{
    bool fails_to_move = kind == CLTAPE_NOTICE_FAILURE && cltape_live_is_falling_back();
    if (fails_to_move)
        cltape_live_fail_fallback();
    if (kind == CLTAPE_NOTICE_NOTE && rule)
        g_free(atomic_exchange(&state_of(rule)->idle_line, NULL));
    if (kind != CLTAPE_NOTICE_ACTION && kind != CLTAPE_NOTICE_EDIT)
        cltape_live_say("warning: %s%s", text,
                        fails_to_move ? ", so it runs on its own device" : "");
    else if (rule)
        cltape_live_note_rule(rule, text);
}
