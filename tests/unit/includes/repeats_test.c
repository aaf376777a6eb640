/* Files that are included more than once. */
#include "tests/unit/includes/fixture.h"

INCLUDES_SUITE(includes_repeats);

/* Each of the files includes all of them. */
static void check_web_of_guards(const char *pragma, const char *prefix, const char *suffix)
{
    const char *all = "";
    const char *names = "";
    for (int i = 10; i < 50; i++) {
        all = format("%s#include \"%d.h\"\n", all, i);
        names = format("%s %d.h", names, i);
    }
    for (int i = 10; i < 50; i++) {
        const char *guard = format("%s%d%s", prefix, i, suffix);
        put(format("%d.h", i),
            format("%s\n#if !defined(%s)\n#define %s\n%s#endif", pragma, guard, guard, all));
    }
    CHECK(all, .finds = names + 1);
    CHECK(format("#ifdef cl_khr_fp64\n%s#endif\n%s", all, all), .finds = names + 1);
}

Test(includes_repeats, guards_end_mutual_recursion)
{
    check_web_of_guards("", "GUARD_", "");
    check_web_of_guards("#pragma once", "GUARD_", "");
    check_web_of_guards("", "__FILE_", "_H__");
}

Test(includes_repeats, guards_that_a_driver_might_define_end_it_too)
{
    check_web_of_guards("", "__FILE_", "__");
}

Test(includes_repeats, pragma_once_holds_for_every_path_to_a_file)
{
    put("sub/x.h", "#pragma once\n#ifdef AGAIN\n#include <private.h>\n#endif\n#include \"^@/a.h\"");
    CHECK("#include <sub/x.h>\n#define AGAIN\n#include <sub/../sub/x.h>",
          .finds = "a.h sub/../sub/x.h sub/x.h");
}

Test(includes_repeats, pragma_once_in_an_unknown_branch_may_not_have_happened)
{
    put("x.h", "#pragma once\n#include N");
    CHECK("#define N <a.h>\n#if __A\n#include <x.h>\n#endif\n"
          "#undef N\n#define N <b.h>\n#include <x.h>\n"
          "#undef N\n#define N <private.h>\n#include <x.h>",
          .finds = "a.h b.h x.h");
}

Test(includes_repeats, a_file_may_include_itself)
{
    put("x.h", "#ifndef SECOND\n#define SECOND\n#include \"x.h\"\n#else\n#include <a.h>\n#endif");
    put("y.h", "#include \"y.h\"\n#include \"y.h\"\n#include <b.h>");
    CHECK("#include <x.h>\n#include <y.h>", .finds = "a.h b.h x.h y.h");
}
