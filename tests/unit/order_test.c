/* The recorder's picture of which commands a completion implies, and of the memory they touch. */
#include "recorder/capture/memory/pending.h"

#include <criterion/criterion.h>
#include <glib.h>

/* A command is a letter. The log gets '<' and the letter at its start, the letter at its end, and
 * '!' before that if it was cancelled. */
struct named_effect {
    struct cltape_effect effect;
    char name;
};

static char log_text[64];
static struct cltape_order_node *made[16];
static size_t made_count;

static void log_effect(const char *mark, struct cltape_effect *effect)
{
    char name = CLTAPE_CONTAINER_OF(effect, struct named_effect, effect)->name;
    g_strlcat(log_text, mark, sizeof log_text);
    g_strlcat(log_text, (char[]){name, '\0'}, sizeof log_text);
}

static void start(struct cltape_effect *effect)
{
    log_effect("<", effect);
}

static void finish(struct cltape_effect *effect, enum cltape_completion completion)
{
    log_effect(completion == CLTAPE_CANCELLED ? "!" : "", effect);
    g_free(effect);
}

static struct cltape_order_node *own(struct cltape_order_node *node)
{
    return made[made_count++] = node;
}

static void release_all(void)
{
    while (made_count)
        cltape_order_replace(&made[--made_count], NULL);
}

TestSuite(order, .fini = release_all);

static struct cltape_order_node *create_command(char name, struct cltape_order_node *after)
{
    struct cltape_order_node *node = cltape_order_create_command(after, 0);
    struct named_effect effect = {{.start = start, .finish = finish}, name};
    cltape_order_attach(node, g_memdup2(&effect, sizeof effect));
    return node;
}

static struct cltape_order_node *command(char name, struct cltape_order_node *after)
{
    return own(create_command(name, after));
}

static struct cltape_order_node *both(struct cltape_order_node *a, struct cltape_order_node *b)
{
    struct cltape_order_node *joined = NULL;
    cltape_order_join(&joined, a);
    cltape_order_join(&joined, b);
    return own(joined);
}

Test(order, a_completion_implies_all_before_it_and_nothing_else)
{
    struct cltape_order_node *a = command('a', NULL), *b = command('b', NULL), *c = command('c', a);
    struct cltape_order_node *d = command('d', both(c, b)), *e = command('e', d),
                             *f = command('f', a);
    cltape_order_complete(d, CLTAPE_SEEN_WAITING);
    cr_assert_str_eq(log_text, "abcd");
    cltape_order_complete(both(f, e), CLTAPE_SEEN_WAITING);
    cltape_order_complete(e, CLTAPE_SEEN_WAITING);
    cr_assert_str_eq(log_text, "abcdef");
}

Test(order, a_command_starts_with_the_last_of_its_user_events)
{
    struct cltape_order_node *first = own(cltape_order_create_user_event());
    struct cltape_order_node *second = own(cltape_order_create_user_event());
    struct cltape_order_node *a = command('a', first), *b = command('b', both(a, second));
    cltape_order_set_user_event(first, false);
    cltape_order_complete(b, CLTAPE_SEEN_WAITING);
    cr_assert_str_eq(log_text, "<a");
    cr_assert(cltape_order_is_held_back(b) && !cltape_order_is_held_back(a));
    cltape_order_set_user_event(second, false);
    cltape_order_complete(b, CLTAPE_SEEN_WAITING);
    cr_assert_str_eq(log_text, "<a<bab");
}

Test(order, a_failed_user_event_cancels_only_what_it_held_back)
{
    struct cltape_order_node *event = own(cltape_order_create_user_event());
    struct cltape_order_node *last = command('c', command('b', both(command('a', NULL), event)));
    cltape_order_set_user_event(event, true);
    cltape_order_complete(command('d', last), CLTAPE_SEEN_WAITING);
    cr_assert_str_eq(log_text, "!b!cad");
}

Test(order, precedence_follows_edges_only)
{
    struct cltape_order_node *a = command('a', NULL), *b = command('b', NULL);
    struct cltape_order_node *c = command('c', both(command('x', a), command('y', NULL)));
    cr_assert(cltape_order_precedes(a, c));
    cr_assert_not(cltape_order_precedes(b, c));
    cr_assert_not(cltape_order_precedes(c, a));
}

Test(order, a_million_commands_need_no_stack)
{
    struct cltape_order_node *event = own(cltape_order_create_user_event());
    struct cltape_order_node *last = NULL;
    cltape_order_replace(&last, command('a', event));
    for (int i = 0; i < 1000000; i++) {
        struct cltape_order_node *next = cltape_order_create_command(last, 0);
        cltape_order_replace(&last, NULL);
        last = next;
    }
    cltape_order_set_user_event(event, false);
    cltape_order_complete(own(last), CLTAPE_SEEN_WAITING);
    cr_assert_str_eq(log_text, "<aa");
}

Test(order, a_queue_that_is_never_finished_keeps_only_what_is_pending)
{
    struct cltape_order_node *all = NULL, *slow = command('s', NULL);
    cltape_order_join(&all, slow);
    for (int i = 0; i < 3; i++) {
        struct cltape_order_node *quick = command('q', NULL);
        cltape_order_join(&all, quick);
        cltape_order_complete(quick, CLTAPE_SEEN_WAITING);
    }
    cltape_order_join(&all, NULL);
    cr_assert_eq(own(all), slow);
}

static struct cltape_order_node *read_into(struct cltape_layout layout,
                                           struct cltape_order_node *after)
{
    struct cltape_capture capture = {.after = after};
    cltape_pending_add(&capture,
                       &(struct cltape_pending){.access = CLTAPE_FILLS, .contents.layout = layout});
    return own(capture.node);
}

static void assert_stable(struct cltape_layout layout, struct cltape_order_node *before,
                          const char *expected)
{
    struct cltape_buffer spans = cltape_pending_stable_spans(&layout, CLTAPE_FILLS, before);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < CLTAPE_SPAN_COUNT(&spans); i++)
        g_string_append_printf(text, "%d+%d ", (int)CLTAPE_SPANS(&spans)[i].offset,
                               (int)CLTAPE_SPANS(&spans)[i].size);
    cltape_buffer_release(&spans);
    cr_assert_str_eq(text->str, expected);
}

Test(order, only_the_rows_of_a_running_read_are_unstable)
{
    const struct cltape_layout left = {1000, 4, 3, 1, 10, 30}, right = {1004, 6, 3, 1, 10, 30};
    struct cltape_order_node *read = read_into(left, NULL);
    assert_stable(left, NULL, "");
    assert_stable(right, NULL, "0+18 ");
    assert_stable(cltape_layout_linear(998, 20), NULL, "0+2 6+6 16+4 ");
    assert_stable((struct cltape_layout){1002, 4, 2, 1, 20, 40}, NULL, "2+2 6+2 ");
    cltape_order_complete(read, CLTAPE_SEEN_WAITING);
    assert_stable(left, NULL, "0+12 ");
}

Test(order, a_read_makes_memory_unstable_only_for_what_follows_it_and_once_it_may_run)
{
    const struct cltape_layout bytes = cltape_layout_linear(1000, 8);
    struct cltape_order_node *event = own(cltape_order_create_user_event());
    struct cltape_order_node *follower = command('f', read_into(bytes, event));
    assert_stable(bytes, follower, "0+8 ");
    cltape_order_set_user_event(event, false);
    assert_stable(bytes, follower, "");
    assert_stable(bytes, command('u', NULL), "0+8 ");
}
