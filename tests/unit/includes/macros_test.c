/* Files that are named through macros. */
#include "tests/unit/includes/fixture.h"

INCLUDES_SUITE(includes_macros);

Test(includes_macros, macros_may_name_files)
{
    CHECK("#define A \"a.h\"\n#define B <b.h>\n#define C A\n#include C\n#include B",
          .finds = "a.h b.h");
    CHECK("#define N \"private.h\"\n#undef N\n#define N \"a.h\"\n#include N", .finds = "a.h");
}

Test(includes_macros, names_may_be_pasted_and_stringified)
{
    put("v2/k_float.h", "");
    put("k 1.h", "");
    const char *macros = "#define Q(...) #__VA_ARGS__\n#define S(x) Q(x)\n"
                         "#define J(a, b) a ## b\n#define CAT(a, b) J(a, b)\n"
                         "#define N 2\n#define T float\n#define a a\n#define CALL S\n";
    CHECK(format("%s#include S( CAT(v, N)/CAT(k_, T).h )", macros), .finds = "v2/k_float.h");
    CHECK(format("%s#include CALL(a.h)\n#include S(J(,b).J(h,))", macros), .finds = "a.h b.h");
    CHECK(format("%s#include S(k   J(,)1.h)", macros), .finds = "k 1.h");
}

Test(includes_macros, definitions_may_be_quoted_or_escaped)
{
    put("x y.h", "");
    CHECK("#include N", "-DN=\"a.h\"", .finds = "a.h");
    CHECK("#include N", "-D N=\\\"a.h\\\"", .finds = "a.h");
    CHECK("#include N", "-D N='\"x y.h\"'", .finds = "x y.h");
    CHECK("#include N", "-D \"N=\\\"x y.h\\\"\"", .finds = "x y.h");
    CHECK("#if N == 1\n#include <a.h>\n#else\n#include <b.h>\n#endif", "-DN=\"1\"", .finds = "a.h");
}

Test(includes_macros, options_apply_in_order)
{
    const char *source = "#if X\n#include <a.h>\n#else\n#include <b.h>\n#endif";
    CHECK(source, "-DX", .finds = "a.h");
    CHECK(source, "-DX -U X", .finds = "b.h");
    CHECK(source, "-DX=0", "-DX=2", .finds = "a.h");
}

Test(includes_macros, popped_macros_come_back)
{
    CHECK("#define N <a.h>\n#pragma push_macro(\"N\")\n#undef N\n#pragma pop_macro(\"N\")\n"
          "#include N",
          .finds = "a.h");
}

Test(includes_macros, names_that_cannot_be_worked_out_are_reported)
{
    put("_build/x.h", "");
    CHECK("#include NOT_A_MACRO", .finds = "", .incomplete = true);
    CHECK("#include __VENDOR_HEADER__", .finds = "", .incomplete = true);
    CHECK("#include S(__ARCH__.h)", "-DQ(x)=#x -DS(x)=Q(x)", .finds = "", .incomplete = true);
    CHECK("#include S(_build/x.h)", "-DQ(x)=#x -DS(x)=Q(x)", .finds = "_build/x.h");
}
