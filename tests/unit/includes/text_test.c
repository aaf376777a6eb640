/* Finding the directives in a text. */
#include "tests/unit/includes/fixture.h"

#include <stdlib.h>
#include <string.h>

INCLUDES_SUITE(includes_text);

Test(includes_text, empty_build_finds_nothing)
{
    CHECK("", .finds = "");
    cltape_includes_destroy(NULL);
}

Test(includes_text, comments_and_strings_name_no_files)
{
    CHECK("// #include \"private.h\"\n"
          "/*\n#include \"private.h\"\n*/\n"
          "// continued \\\n#include \"private.h\"\n"
          "char *s = \"\\\n#include \\\"private.h\\\"\";\n"
          "int x; /*\n*/ #include \"private.h\"\n"
          "#define TEXT \\\n#include \"private.h\"\n",
          .finds = "");
}

Test(includes_text, quotes_hide_comment_openers)
{
    CHECK("char *s = \"\\\"/*\";\n#include \"a.h\"\n"
          "char q = '\"'; // /*\n#include \"b.h\"\n"
          "#warning don't\n#include \"c.h\"\n",
          .finds = "a.h b.h c.h");
}

Test(includes_text, directives_may_be_spelled_oddly)
{
    CHECK("\xef\xbb\xbf#include \"a.h\"\r\n#inc\\\r\nlude \"b\\ \n.h\"\r#include\"c.h\"",
          .finds = "a.h b.h c.h");
    CHECK("/* x\n */ # /* y\n */ include /**/ <a.h> // z\n%:include \"b.h\"\n?\?=import \"c.h\"",
          .finds = "a.h b.h c.h");
}

Test(includes_text, text_may_end_anywhere)
{
    const char *source = "#define F(x, ...) #x /* c */\n#if F(1) + 'a' \\\n> (2\n#include <a.h>\n"
                         "#elif __has_include(\"b.h\")\n#pragma push_macro(\"F\")\n#endif\n";
    for (size_t size = 1; size <= strlen(source); size++) {
        char *exact = memcpy(malloc(size), source, size);
        struct cltape_build_inputs inputs = {exact, size, "", "", .directory = test_folder};
        struct cltape_includes *includes = cltape_includes_create(&inputs);
        cr_expect_not_null(includes);
        cltape_includes_destroy(includes);
        free(exact);
    }
}
