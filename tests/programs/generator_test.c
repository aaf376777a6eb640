/* Random legal call sequences. CLTAPE_TEST_SEEDS says how many. */
#include "tests/programs/checks.h"

#include <stdlib.h>

SUITE(generator);

enum {
    DEFAULT_SEEDS = 40,
    SHARES = 4, /* the seeds are split over this many tests, which run side by side */
};

static void check_share(unsigned long first_seed)
{
    const char *setting = g_getenv("CLTAPE_TEST_SEEDS");
    unsigned long last_seed = MAX(setting ? strtoul(setting, NULL, 10) : DEFAULT_SEEDS, SHARES);
    for (unsigned long seed = first_seed; seed <= last_seed; seed += SHARES) {
        const char *trace = text("seed-%lu.cltape", seed);
        assert_lacks(record_unchanged(text("generator %lu", seed))->err, "cltape: warning");
        run_ok("mv " TRACE " %s", trace);
        check_match(trace);
        check_wrong_bytes(trace, "FAULTY_CORRUPT=seal");
    }
}

#define SHARE(first_seed)                   \
    Test(generator, from_seed_##first_seed) \
    {                                       \
        check_share(first_seed);            \
    }

SHARE(1)
SHARE(2)
SHARE(3)
SHARE(4)
