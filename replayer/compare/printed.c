#include "replayer/compare/printed.h"

#include "common/text.h"
#include "model/programs/code.h"

#include <math.h>
#include <string.h>

enum {
    /* OpenCL promises this much room, and a driver may drop what does not fit. */
    LEAST_PRINTF_BUFFER = 1 << 20,
    /* Rounding can move a line this far in the sorted order. */
    MOST_DISPLACED = 256,
    LONGEST_QUOTE = 200,
    /* A real number may differ by so many times the most that it has moved in a varied run. */
    MARGIN = 4,
};

#define NUMBER "[-+]?(?:\\d+\\.?\\d*(?:e[-+]\\d+)?|\\bnan\\b)"
#define ADDRESS "0x[[:xdigit:]]+"

/* A conversion within a string literal. Whole literals are skipped, so that what lies between two
 * is not taken for one. */
#define LITERAL_PART "(?:\\\\.|[^\"\\\\\n])"
#define CONVERSION(letters) \
    "\"" LITERAL_PART "*?%[-#0-9.vhl]*" letters "|\"" LITERAL_PART "*\"(*SKIP)(*FAIL)"
#define PRINTS_ADDRESS CONVERSION("p")
#define PRINTS_HEXADECIMAL CONVERSION("[xXaA]")
#define BETWEEN_LINES "\r\n"
#define BETWEEN_WORDS "\r\n\t ,;"

/* A printf whose format is not a literal that ends a line, or a macro that hides its format. */
#define PARTIAL_LINE                                                                               \
    "\\bprintf\\s*\\((?!\\s*(\"(\\\\.|[^\"\\\\])*\"\\s*)+(?<=\\\\n\")\\s*[,)])|define\\s+\\w+\\s+" \
    "printf\\b"

/* A line, or a word if the program prints parts of lines. */
struct item {
    const char *text;  /* NULL once it is paired off, and in a varied run's text */
    char **parts;      /* text and numbers in turn */
    char *pattern;     /* the text without its numbers */
    double *movements; /* of each part, in the varied runs; or NULL */
};

/* Whether a program that can print may match a regular expression. One without text always may. */
static bool programs_contain(const struct cltape_program_table *program_table, const char *pattern)
{
    g_autoptr(GPtrArray) programs = cltape_program_table_list(program_table);
    for (guint i = 0; i < programs->len; i++) {
        struct cltape_recorded_program *program = programs->pdata[i];
        if (!program->texts->len)
            return true;
        for (guint at = 0; cltape_code_may_print(program) && at < program->texts->len; at++)
            if (g_regex_match_simple(pattern, program->texts->pdata[at], G_REGEX_RAW, 0))
                return true;
    }
    return false;
}

const char *cltape_printed_separators(const struct cltape_program_table *program_table)
{
    if (programs_contain(program_table, PRINTS_ADDRESS))
        return NULL;
    return programs_contain(program_table, PARTIAL_LINE) ? BETWEEN_WORDS : BETWEEN_LINES;
}

static char *text_of(GBytes *bytes, bool hides_addresses)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *text = g_utf8_make_valid(size ? data : "", (gssize)size);
    g_autoptr(GRegex) address = g_regex_new(ADDRESS, 0, 0, NULL);
    return hides_addresses ? g_regex_replace_literal(address, text, -1, 0, "0x...", 0, NULL)
                           : g_steal_pointer(&text);
}

/* The parts point into `text`, which is cut up. */
static GPtrArray *split_and_sort(char *text, const char *separators)
{
    GPtrArray *parts = g_ptr_array_new();
    for (char *part; (part = strtok_r(text, separators, &text));)
        g_ptr_array_add(parts, part);
    g_ptr_array_sort(parts, cltape_compare_texts);
    return parts;
}

/* Leaves in each sorted list what the other lacks. */
static void remove_common(GPtrArray *const lists[2])
{
    guint at[2] = {0}, kept[2] = {0};
    while (at[0] < lists[0]->len || at[1] < lists[1]->len) {
        int order = at[0] == lists[0]->len ? 1
                    : at[1] == lists[1]->len
                        ? -1
                        : strcmp(lists[0]->pdata[at[0]], lists[1]->pdata[at[1]]);
        int side = order > 0;
        if (order)
            lists[side]->pdata[kept[side]++] = lists[side]->pdata[at[side]];
        at[0] += order <= 0;
        at[1] += order >= 0;
    }
    g_ptr_array_set_size(lists[0], (gint)kept[0]);
    g_ptr_array_set_size(lists[1], (gint)kept[1]);
}

static void clear_item(void *data)
{
    struct item *item = data;
    g_strfreev(item->parts);
    g_free(item->pattern);
    g_free(item->movements);
}

/* Orders items by their text without numbers, and then by their numbers' values. */
static int compare_items(const void *first, const void *second)
{
    const struct item *a = first, *b = second;
    int order = strcmp(a->pattern, b->pattern);
    for (size_t i = 1; !order && a->parts[i] && b->parts[i]; i += 2) {
        double x = g_ascii_strtod(a->parts[i], NULL), y = g_ascii_strtod(b->parts[i], NULL);
        order = (x > y) - (x < y);
    }
    return order;
}

static GArray *parse_items(const GPtrArray *texts)
{
    g_autoptr(GRegex) number = g_regex_new("( *" NUMBER ")", G_REGEX_CASELESS, 0, NULL);
    GArray *items = g_array_new(false, false, sizeof(struct item));
    g_array_set_clear_func(items, clear_item);
    for (guint i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        struct item item = {text, g_regex_split(number, text, 0),
                            g_regex_replace_literal(number, text, -1, 0, "\n", 0, NULL), NULL};
        g_array_append_val(items, item);
    }
    g_array_sort(items, compare_items);
    return items;
}

/* Returns what the last digit of a printed number is worth, or 0 if it is written as an integer. */
static double last_digit(const char *number)
{
    const char *point = strchr(number, '.'), *exponent = strpbrk(number, "eE");
    if (!point && !exponent)
        return 0;
    double decimals = point ? (double)strspn(point + 1, "0123456789") : 0;
    return pow(10, (exponent ? g_ascii_strtod(exponent + 1, NULL) : 0) - decimals);
}

static bool is_rounding(const char *expected, const char *actual,
                        const struct cltape_tolerance *tolerance, double movement)
{
    double wanted = g_ascii_strtod(expected, NULL), found = g_ascii_strtod(actual, NULL);
    double digits[] = {last_digit(expected), last_digit(actual)};
    if (isnan(wanted) || isnan(found))
        return isnan(wanted) && isnan(found);
    if (digits[0] == 0 && digits[1] == 0)
        return g_str_equal(expected, actual);
    /* Two numbers that are nearly the same can be printed one digit apart. */
    double digit =
        digits[0] > 0 && digits[1] > 0 ? fmin(digits[0], digits[1]) : digits[0] + digits[1];
    float values[] = {(float)wanted, (float)found};
    return fabs(wanted - found) < 1.5 * digit + MARGIN * movement ||
           (tolerance->is_given && isfinite(values[0]) &&
            cltape_tolerance_allows(tolerance, CLTAPE_FLOAT, (uint8_t *)values,
                                    (uint8_t *)(values + 1)));
}

/* Without `movements`, each real number counts as having moved by `otherwise`. */
static bool are_alike(const struct item *expected, const struct item *actual,
                      const struct cltape_tolerance *tolerance, const double *movements,
                      double otherwise)
{
    if (!g_str_equal(expected->pattern, actual->pattern))
        return false;
    for (size_t i = 1; expected->parts[i] && actual->parts[i]; i += 2)
        if (!is_rounding(expected->parts[i], actual->parts[i], tolerance,
                         movements ? movements[i] : otherwise))
            return false;
    return true;
}

static bool differ_only_in_reals(const struct item *first, const struct item *second)
{
    return are_alike(first, second, &(struct cltape_tolerance){0}, NULL, HUGE_VAL);
}

static GArray *items_of(GBytes *bytes, const char *separators, bool hides_addresses)
{
    g_autofree char *text = text_of(bytes, hides_addresses);
    g_autoptr(GPtrArray) texts = split_and_sort(text, separators);
    GArray *items = parse_items(texts);
    for (guint i = 0; i < items->len; i++)
        g_array_index(items, struct item, i).text = NULL;
    return items;
}

static void add_movements(struct item *item, const struct item *moved)
{
    if (!item->movements)
        item->movements = g_new0(double, g_strv_length(item->parts));
    for (size_t i = 1; item->parts[i] && moved->parts[i]; i += 2)
        item->movements[i] = fmax(item->movements[i], fabs(g_ascii_strtod(item->parts[i], NULL) -
                                                           g_ascii_strtod(moved->parts[i], NULL)));
}

/* Returns the items of the text with no variation, and how far the other texts move them. */
static GArray *measure_items(const GPtrArray *varied, const char *separators, bool hides_addresses)
{
    GArray *items = items_of(varied->pdata[0], separators, hides_addresses);
    for (guint run = 1; run < varied->len; run++) {
        g_autoptr(GArray) moved = items_of(varied->pdata[run], separators, hides_addresses);
        for (guint i = 0; moved->len == items->len && i < items->len; i++)
            if (differ_only_in_reals(&g_array_index(items, struct item, i),
                                     &g_array_index(moved, struct item, i)))
                add_movements(&g_array_index(items, struct item, i),
                              &g_array_index(moved, struct item, i));
    }
    return items;
}

/* Returns the index of the first item that is not less than `wanted`. */
static guint find_place(const GArray *items, const struct item *wanted)
{
    guint low = 0, high = items->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (compare_items(&g_array_index(items, struct item, middle), wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The movements that count are those of the two measured items next to the expected one. */
static bool may_stand_for(const struct item *expected, const struct item *actual,
                          const struct cltape_printed_pair *pair, const GArray *measured)
{
    if (are_alike(expected, actual, pair->tolerance, NULL, pair->ignores_reals ? HUGE_VAL : 0))
        return true;
    if (!measured || !differ_only_in_reals(expected, actual))
        return false;
    guint place = find_place(measured, expected);
    for (guint i = place - MIN(place, 1); i <= place && i < measured->len; i++) {
        const struct item *near = &g_array_index(measured, struct item, i);
        if (differ_only_in_reals(expected, near) &&
            are_alike(expected, actual, pair->tolerance, near->movements, 0))
            return true;
    }
    return false;
}

/* Leaves in each list what the other has nothing like. `measured` may be NULL. */
static void remove_rounded(GPtrArray *const lists[2], const struct cltape_printed_pair *pair,
                           const GArray *measured)
{
    g_autoptr(GArray) expected = parse_items(lists[0]), actual = parse_items(lists[1]);
    struct item *found = (struct item *)(void *)actual->data;
    g_ptr_array_set_size(lists[0], 0);
    g_ptr_array_set_size(lists[1], 0);
    for (guint i = 0; i < expected->len; i++) {
        const struct item *wanted = &g_array_index(expected, struct item, i);
        guint at = i - MIN(i, MOST_DISPLACED), end = MIN(i + MOST_DISPLACED, actual->len);
        while (at < end && !(found[at].text && may_stand_for(wanted, &found[at], pair, measured)))
            at++;
        if (at < end)
            found[at].text = NULL;
        else
            g_ptr_array_add(lists[0], (void *)wanted->text);
    }
    for (guint i = 0; i < actual->len; i++)
        if (found[i].text)
            g_ptr_array_add(lists[1], (void *)found[i].text);
}

static char *quote_first(const GPtrArray *list, struct cltape_label *label)
{
    g_autofree char *start = list->len ? g_strndup(list->pdata[0], sizeof label->text - 1) : NULL;
    g_strlcpy(label->text, start ? start : "", sizeof label->text);
    return list->len ? g_strdup_printf("\"%.*s\"", LONGEST_QUOTE, (char *)list->pdata[0])
                     : g_strdup("nothing");
}

/* Whether the texts differ once they are cut at these separators. If so, it says how. */
static bool differ(const struct cltape_printed_pair *pair, const char *separators,
                   bool hides_addresses, struct cltape_difference *difference)
{
    g_autofree char *expected = text_of(pair->expected, hides_addresses);
    g_autofree char *actual = text_of(pair->actual, hides_addresses);
    g_autoptr(GPtrArray) missing = split_and_sort(expected, separators);
    g_autoptr(GPtrArray) surplus = split_and_sort(actual, separators);
    GPtrArray *const lists[] = {missing, surplus};
    remove_common(lists);
    g_autoptr(GArray) measured =
        pair->varied ? measure_items(pair->varied, separators, hides_addresses) : NULL;
    if (pair->tolerance)
        remove_rounded(lists, pair, measured);
    g_autofree char *wanted = quote_first(missing, &difference->expected);
    g_autofree char *found = quote_first(surplus, &difference->actual);
    guint count = MAX(missing->len, surplus->len);
    g_snprintf(difference->message, sizeof difference->message,
               "printf gave %s in the place of %s (%u such difference%s)", found, wanted, count,
               count == 1 ? "" : "s");
    return count;
}

static bool is_alike(const struct cltape_printed_pair *pair, bool mixes_lines, bool hides_addresses,
                     struct cltape_difference *difference)
{
    return !differ(pair, BETWEEN_LINES, hides_addresses, difference) ||
           (mixes_lines && !differ(pair, BETWEEN_WORDS, hides_addresses, difference));
}

static bool have_same_characters(GBytes *first, GBytes *second)
{
    int64_t counts[UINT8_MAX + 1] = {0};
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(first, &size);
    for (size_t i = 0; i < size; i++)
        counts[bytes[i]]++;
    bytes = g_bytes_get_data(second, &size);
    for (size_t i = 0; i < size; i++)
        if (--counts[bytes[i]] < 0)
            return false;
    return size == g_bytes_get_size(first);
}

static enum cltape_verdict cannot_tell(struct cltape_difference *difference, const char *reason)
{
    g_strlcpy(difference->message, reason, sizeof difference->message);
    return CLTAPE_VERDICT_UNSUPPORTED;
}

enum cltape_verdict cltape_printed_compare(const struct cltape_printed_pair *pair,
                                           const struct cltape_printer *printer,
                                           struct cltape_difference *difference)
{
    /* Without a launch that could print, the text is the driver's own. */
    if (!printer->call ||
        (pair->expected && pair->actual && g_bytes_equal(pair->expected, pair->actual)))
        return CLTAPE_VERDICT_MATCH;
    *difference = (struct cltape_difference){.is_printed = true};
    cltape_difference_set_site(
        difference, (struct cltape_site){printer->call, &cltape_functions[printer->function]});
    g_strlcpy(difference->kernel, printer->kernel, sizeof difference->kernel);
    if (!pair->expected || !pair->actual)
        return cannot_tell(difference, "the kernels print too much to compare");
    bool mixes_lines = programs_contain(pair->program_table, PARTIAL_LINE);
    if (is_alike(pair, mixes_lines, false, difference))
        return CLTAPE_VERDICT_MATCH;
    if (programs_contain(pair->program_table, PRINTS_ADDRESS) &&
        is_alike(pair, mixes_lines, true, difference))
        return programs_contain(pair->program_table, PRINTS_HEXADECIMAL)
                   ? cannot_tell(difference, "the kernels' printf text differs only in hexadecimal "
                                             "numbers, which may be addresses")
                   : CLTAPE_VERDICT_MATCH;
    if (mixes_lines && have_same_characters(pair->expected, pair->actual))
        return cannot_tell(difference, "the kernels print parts of lines, and those came in "
                                       "another order; end each printf with a new line");
    if (MAX(g_bytes_get_size(pair->expected), g_bytes_get_size(pair->actual)) > LEAST_PRINTF_BUFFER)
        return cannot_tell(difference, "the kernels' printf text differs, but it is more than the "
                                       "1 MiB that a driver must have room for");
    return CLTAPE_VERDICT_MISMATCH;
}
