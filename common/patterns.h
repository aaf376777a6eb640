/* The conditions of quirk rules: patterns for names, and ranges of versions. */
#pragma once

#include <stdbool.h>

enum cltape_scope {
    CLTAPE_PART,  /* a pattern may match anywhere in a text, unless ^ or $ anchors it */
    CLTAPE_WHOLE, /* it must match all of it */
};

/* Whether one of the alternatives matches one of the texts, in any letter case; the opposite, if
 * the first begins with '!'. Both lists end with NULL. */
bool cltape_patterns_match(char *const *alternatives, const char *const *texts,
                           enum cltape_scope scope);

bool cltape_range_is_valid(const char *range);
bool cltape_range_is_empty(const char *range);

/* Whether the first dotted number in `text` lies in a range of versions, such as ">= 3.1, < 5". */
bool cltape_range_contains(const char *range, const char *text);
