/* What the compiler gets: build options and source text, as this device and the rules want them. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_compilation_amend_options(struct cltape_request *request);
void cltape_compilation_amend_source(struct cltape_request *request);

/* Whether a rule's changes to options and sources apply to a program, which may be NULL. */
bool cltape_rule_concerns(const struct cltape_rule *rule,
                          const struct cltape_recorded_program *program);

/* Whether a blessing has made those changes in the trace, so that they must not be made again. */
bool cltape_rule_is_applied(const struct cltape_rule *rule, const struct cltape_prescan *prescan);

/* These make the changes of one rule that need no device, and give false if there are none. */
bool cltape_compilation_edit_options(const struct cltape_rule *rule, bool is_link,
                                     GString *options);
bool cltape_compilation_edit_source(const struct cltape_rule *rule, GString *source);

/* Each option as it was written, with any quotes, and with its value if that is a word apart. */
GPtrArray *cltape_compilation_split_options(const char *options);

/* For a build that failed: if it asks for a version of OpenCL C that the device does not list, puts
 * the device's newest in its place. That is not done beforehand, since some drivers take OpenCL C
 * 2.0 without listing it, and offer more with it than with 3.0. False if nothing changes. */
bool cltape_compilation_change_language(struct cltape_request *request);
