#include "inspector/variation/variation.h"

char *cltape_variation_prelude(const char *const *arguments)
{
    (void)arguments;
    return g_strdup("");
}

void cltape_variation_write(const struct cltape_variation_input *input,
                            struct cltape_program_facts *facts)
{
    (void)input;
    facts->why_not_varied = g_strdup("this version cannot vary programs");
}
