/* Where absolute paths were written, for replay to redirect them. */
#include "tests/unit/includes/fixture.h"

INCLUDES_SUITE(includes_anchors);

Test(includes_anchors, absolute_options_are_anchored_even_if_unused)
{
    CHECK("", "-I^/none -I ^/none -I none -D P=/none -include ^@/none.h", .finds = "");
}

Test(includes_anchors, absolute_names_are_anchored_where_they_were_written)
{
    put("x.h", "#define A \"^@/a.h\"\n#define UNUSED \"@/private.h\"\n#define DIR ^@\n");
    CHECK("#include \"^@/x.h\"\n#include <\\\n^@/none.h>\n#include A\n#include A\n"
          "#define B <DIR/b.h>\n#include B\n#define S(x) #x\n#include S( ^@/c.h)",
          .finds = "a.h b.h c.h x.h");
}

Test(includes_anchors, definitions_in_options_are_anchored)
{
    const char *source = "#include M2S(INCLUDE_PATH/a.h)\n#include M2S(INCLUDE_PATH/b.h)";
    CHECK(source, "-D INCLUDE_PATH=^@ -D XM2S(x)=#x -D M2S(x)=XM2S(x)", .finds = "a.h b.h");
    CHECK(source, "-D INCLUDE_PATH=\"^@\" -D XM2S(x)=#x -D M2S(x)=XM2S(x)", .finds = "a.h b.h");
    CHECK("#include A\n#include B", "-DA=\"^@/a.h\" -DB=\\\"^@/b.h\\\"", .finds = "a.h b.h");
}
