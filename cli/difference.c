#include "cli/difference.h"

#include <inttypes.h>
#include <math.h>

/* A string where JSON has no such number. */
static json_t *element_json(enum cltape_element element, const uint8_t *bytes)
{
    double value = cltape_element_value(element, bytes);
    if (!isfinite(value) ||
        (element == CLTAPE_ULONG && cltape_element_bits(element, bytes) > INT64_MAX))
        return json_string(cltape_element_label(element, bytes).text);
    return cltape_elements[element].type_class == CLTAPE_REAL
               ? json_real(value)
               : json_integer((json_int_t)cltape_element_bits(element, bytes));
}

static json_t *sample_json(const struct cltape_sample *sample)
{
    enum cltape_element element = sample->element;
    return json_pack(
        "{ss so so so so}", "type", cltape_elements[element].name, "offset",
        cltape_json_count(sample->offset), "expected", element_json(element, sample->expected),
        "actual", element_json(element, sample->actual), "ulps",
        cltape_json_count(cltape_element_steps(element, sample->expected, sample->actual)));
}

static json_t *spread_json(const struct cltape_spread *spread)
{
    json_t *telltales = json_array(), *samples = json_array();
    for (enum cltape_telltale telltale = 0; telltale < CLTAPE_TELLTALE_COUNT; telltale++)
        if (spread->telltales >> telltale & 1)
            json_array_append_new(telltales, json_string(cltape_telltale_name(telltale)));
    for (uint64_t i = 0; i < MIN(spread->wrong, CLTAPE_MOST_SAMPLES); i++)
        json_array_append_new(samples, sample_json(&spread->first[i]));
    return json_pack("{so so so so so}", "elements", cltape_json_count(spread->elements),
                     "differing", cltape_json_count(spread->wrong), "worst",
                     sample_json(&spread->worst), "samples", samples, "telltales", telltales);
}

json_t *cltape_difference_json(const struct cltape_difference *first)
{
    json_t *difference = json_pack(
        "{so so so so so so so so}", "call", cltape_json_count(first->call), "function",
        cltape_json_text_or_null(first->function), "kernel",
        cltape_json_text_or_null(first->kernel), "object",
        cltape_json_text_or_null(first->object ? cltape_object_label(first->object).text : NULL),
        "offset", first->is_data ? cltape_json_count(first->offset) : json_null(), "expected",
        first->spread.wrong ? json_integer(first->expected_byte)
                            : cltape_json_text_or_null(first->expected.text),
        "actual",
        first->spread.wrong ? json_integer(first->actual_byte)
                            : cltape_json_text_or_null(first->actual.text),
        "message", cltape_json_text(first->message));
    if (first->spread.wrong)
        json_object_update_new(difference, spread_json(&first->spread));
    return difference;
}

json_t *cltape_remarks_json(const struct cltape_remarks *remarks)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < remarks->count; i++) {
        g_autofree char *text = cltape_remark_describe(&remarks->lines[i]);
        json_array_append_new(list, cltape_json_text(text));
    }
    if (remarks->left_out)
        json_array_append_new(list, json_sprintf("and %" PRIu64 " more", remarks->left_out));
    return list;
}

void cltape_print_each(const char *heading, json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        cltape_print("  %s: %s\n", heading, json_string_value(json_array_get(lines, i)));
    json_decref(lines);
}

void cltape_spread_print(const struct cltape_spread *spread)
{
    enum cltape_element element = spread->worst.element;
    double expected = cltape_element_value(element, spread->worst.expected),
           actual = cltape_element_value(element, spread->worst.actual);
    cltape_print("  %" PRIu64 " of %" PRIu64
                 " elements differ%s; the worst is the %s at offset %" PRIu64 ": %s for %s",
                 spread->wrong, spread->elements, spread->wrong == 1 ? "s" : "",
                 cltape_elements[element].name, spread->worst.offset,
                 cltape_element_label(element, spread->worst.actual).text,
                 cltape_element_label(element, spread->worst.expected).text);
    if (cltape_elements[element].type_class == CLTAPE_REAL && isfinite(actual / expected))
        cltape_print(" (%.2g%%, %" PRIu64 " ULP)", 100 * fabs(actual / expected - 1),
                     cltape_element_steps(element, spread->worst.expected, spread->worst.actual));
    cltape_print("\n");
    for (enum cltape_telltale telltale = 0; telltale < CLTAPE_TELLTALE_COUNT; telltale++)
        if (spread->telltales >> telltale & 1)
            cltape_print("  %s\n", cltape_telltale_meaning(telltale));
}
