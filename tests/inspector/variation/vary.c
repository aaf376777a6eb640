#include "tests/inspector/variation/vary.h"

const struct cltape_program_facts *vary_with(const char *source, const char *options,
                                             struct cltape_variation_input input)
{
    g_autofree char *folder = g_strchomp(g_strdup(run_ok("clang -print-resource-dir")->out));
    g_autofree char *line = g_strchomp(g_strdup_printf(
        "-x cl -target spir64 -cl-std=CL1.2 -w -isystem %s/include %s", folder, options));
    g_auto(GStrv) arguments = g_strsplit(line, " ", -1);
    input.arguments = (const char *const *)arguments;
    g_autofree char *prelude = cltape_variation_prelude(input.arguments);
    write_file("prelude.h", prelude);
    write_file("program.cl", source);
    input.text = run_ok("clang %s -E -P -include prelude.h program.cl", line)->out;

    struct cltape_program_facts *facts = cltape_facts_create();
    cltape_variation_write(&input, facts);
    return fixture_own(facts, (GDestroyNotify)cltape_facts_destroy);
}

const char *vary(const char *source, const char *options)
{
    const struct cltape_program_facts *facts =
        vary_with(source, options, (struct cltape_variation_input){0});
    cr_assert(facts->varied_source, "%s",
              facts->why_not_varied ? facts->why_not_varied : "nothing");
    return facts->varied_source;
}
