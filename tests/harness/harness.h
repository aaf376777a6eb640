/* Black-box tests of the installed cltape. A test is a few shell command lines:
 *
 *     SUITE(example);
 *
 *     Test(example, a_wrong_byte_is_found)
 *     {
 *         record("buffer_transfers create");
 *         assert_verdict(replay_on_pocl(), "match");
 *         assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment"), "mismatch");
 *     }
 *
 * Whatever these functions return lives until the test ends. */
#pragma once

#include "tests/harness/cltape.h"
#include "tests/harness/document.h"
#include "tests/harness/fixture.h"
#include "tests/harness/shell.h"
#include "tests/harness/text.h"

#include <criterion/criterion.h>

#ifdef __SANITIZE_ADDRESS__
#define UNDER_ASAN true
#else
#define UNDER_ASAN false
#endif

/* Declares a test that cannot work under ASan. `./dev test` runs these in the plain build. */
#define PLAIN_TEST(suite, name) Test(suite, name##_without_asan, .disabled = UNDER_ASAN)

#define SUITE(name) TestSuite(name, .init = fixture_enter, .fini = fixture_leave)
