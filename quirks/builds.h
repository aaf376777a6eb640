/* The actions on what a compiler gets: build options and source text. */
#pragma once

#include "quirks/host.h"

/* These apply the device's rules to a build, compile or link, and to a new program's source. */
void cltape_builds_edit_options(struct cltape_request *request);
void cltape_builds_edit_source(struct cltape_request *request);

/* These make the edits of one rule that need no device. They return false if nothing changes. */
bool cltape_rule_edit_options(const struct cltape_rule *rule, bool is_link, GString *options);
bool cltape_rule_edit_source(const struct cltape_rule *rule, GString *source);

/* Returns each option as it was written, with its quotes and its value. Unref the array. */
GPtrArray *cltape_options_split(const char *options);

/* Returns an option's replacement, which the caller frees. "" drops the option, and NULL keeps it.
 */
typedef char *(*cltape_option_editor)(const void *context, const char *option);

/* Passes each option to `editor`. Returns false, and keeps the text as it is, if none changes. */
bool cltape_options_edit(GString *options, cltape_option_editor editor, const void *context);

/* Gives a request a copy of these options. */
void cltape_request_set_options(struct cltape_request *request, const GString *options);
