/* Which file a name leads to. */
#include "tests/unit/includes/fixture.h"

#include <errno.h>
#include <sys/stat.h>

INCLUDES_SUITE(includes_search);

Test(includes_search, folders_may_be_given_in_any_form)
{
    put("my dir/x.h", "");
    put("inc/x.h", "");
    put("o'brien/x.h", "");
    CHECK("#include <x.h>", "-Iinc", .finds = "inc/x.h");
    CHECK("#include <x.h>", " -w\t-I  ./inc/ -I", .finds = "inc/x.h");
    CHECK("#include <x.h>", "-isystem ^@/inc", .finds = "inc/x.h");
    CHECK("#include <x.h>", "-I o'brien -D C='c'", .finds = "o'brien/x.h");
    CHECK("#include <x.h>", "-I\"my dir\"", .finds = "my dir/x.h");
    CHECK("#include <x.h>", "-I \"^@/my dir\"", .finds = "my dir/x.h");
    CHECK("#include <x.h>", "-I'^@/my dir'", .finds = "my dir/x.h");
    CHECK("#include <x.h>", "-I^@/my\\ dir", .finds = "my dir/x.h");
}

Test(includes_search, first_folder_hides_later_ones)
{
    put("one/x.h", "");
    put("two/x.h", "");
    CHECK("#include \"x.h\"", "-I none -I one -I two", .finds = "one/x.h");
}

Test(includes_search, every_order_that_a_driver_may_use_counts)
{
    put("one/a.h", "");
    put("driver/a.h", "");
    CHECK("#include \"a.h\"", "-I one", "-I @/driver", .finds = "a.h driver/a.h one/a.h");
}

Test(includes_search, rival_files_do_not_hide_each_other_behind_one_guard)
{
    put("x.h", "#ifndef X\n#define X\n#include \"a.h\"\n#endif");
    put("one/x.h", "#ifndef X\n#define X\n#include \"b.h\"\n#endif");
    CHECK("#include \"x.h\"\n#ifndef X\n#include \"private.h\"\n#endif", "-I one",
          .finds = "a.h b.h one/x.h x.h");
}

Test(includes_search, quoted_names_are_first_sought_beside_the_includer)
{
    put("sub/x.h", "#include \"a.h\"\n#include <b.h>\n#include \"../c.h\"");
    put("sub/a.h", "");
    put("sub/b.h", "");
    CHECK("#include \"sub/x.h\"", .finds = "b.h sub/../c.h sub/a.h sub/x.h");
}

Test(includes_search, include_next_goes_on_to_later_folders)
{
    put("one/x.h", "#include_next <x.h>");
    put("two/x.h", "");
    put("three/x.h", "");
    CHECK("#include <x.h>", "-I one -I two -I three", .finds = "one/x.h two/x.h");
}

Test(includes_search, forced_includes_follow_all_definitions)
{
    put("x.h", "#include NAME\n#define LATER \"b.h\"");
    CHECK("#include LATER", "-include x.h -DNAME=<a.h> -include ^@/c.h",
          .finds = "a.h b.h c.h x.h");
}

Test(includes_search, embedded_headers_come_before_folders)
{
    put("inc/x.h", "");
    CHECK("#include \"lib/y.h\"", "-I inc",
          .headers = {{"./lib/y.h", "#include \"z.h\"\n#include \"../x.h\"\n#include <x.h>"},
                      {"lib/z.h", "#include \"^@/a.h\""},
                      {"x.h", "#include \"b.h\""},
                      {"x.h", "#include \"@/private.h\""}},
          .finds = "a.h b.h");
    CHECK("#include \"a.h\"\n#include <b.h>", .headers = {{"a.h", ""}, {"b.h", ""}},
          .finds = "a.h");
}

Test(includes_search, missing_files_and_folders_are_passed_over)
{
    put("one/x.h/file", "");
    put("two/x.h", "");
    errno = EDOM;
    struct cltape_build_inputs inputs = {"#include <none>", 15, "", "", .directory = test_folder};
    cltape_includes_destroy(cltape_includes_create(&inputs));
    cr_expect_eq(errno, EDOM);
    CHECK("#include \"none.h\"\n#include \"\"\n#include <x.h>", "-Ione -Itwo", .finds = "two/x.h");
}

Test(includes_search, pipes_are_not_opened)
{
    cr_assert_eq(mkfifo("pipe.h", 0600), 0);
    CHECK("#include \"pipe.h\"\n#include \"a.h\"", .finds = "a.h", .incomplete = true);
}
