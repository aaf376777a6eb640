/* `cltape report` writes one page, in which text from a trace stays text. */
#include "tests/harness/faults.h"

SUITE(report);

static const char painter[] =
    "/* </pre><script>document.title = 'hit'</script><img src=x> */\n"
    "#warning <b>bold</b>\n"
    "kernel void compute(write_only image2d_t out)\n"
    "{\n"
    "    int i = get_global_id(0);\n"
    "    write_imagef(out, (int2)(i % 16, i / 16), (float4)(i / 255.f, 0.5f, 0, 1));\n"
    "}\n";

static const char *report_on(const char *variables, const char *verdict)
{
    const struct run *report =
        run_ok("cltape report " TRACE " --json -o page.html --on %s", faulty(variables));
    assert_text(text_at(json_of(report), "verdict"), verdict);
    const char *page = read_file("page.html");
    assert_matches(page, text("</style>\n<h1><span class=\"badge %s\">%s<", verdict, verdict));
    return page;
}

Test(report, a_wrong_buffer_is_plotted_with_its_kernel_and_calls)
{
    record("everyday two_kernels");
    const char *page =
        report_on("FAULTY_CORRUPT=add:1:0:40,FAULTY_DEVICE_NAME=Acme X100", "mismatch");
    assert_matches(page, "Recorded on<td>[^A<].*\n<tr><th>Replayed on<td>Acme X100");
    assert_contains(page, "<path d=\"M10 100v-100h1V100z\"");
    assert_contains(page, "<mark>kernel void add(");
    assert_contains(page, "-DEVERYDAY=1");
    assert_contains(page, "<code>everyday two_kernels </code>");
    assert_matches(page,
                   text("<mark> *%lld .*clEnqueueReadBuffer", call_id("clEnqueueReadBuffer", 2)));
    assert_lacks(report_on("", "match"), "<svg");
}

Test(report, a_wrong_image_is_shown_and_text_stays_text)
{
    record_kernel("picture", painter, "", 16);
    const char *page = report_on("FAULTY_CORRUPT=compute:1:0:70", "mismatch");
    assert_number(count_occurrences(page, "<img alt="), 3);
    assert_number(count_occurrences(page, "<img"), 3);
    assert_matches(page, "Build log when recorded</h3>\n<pre>.*&lt;b&gt;bold");
    assert_lacks(page, "<script");
    assert_lacks(page, "http:");
}

Test(report, failures_adaptations_and_rules_are_listed)
{
    record("mistakes unset_argument");
    assert_matches(report_on("", "match"), "CL_INVALID_KERNEL_ARGS</h3>\n<pre>.*argument");
    record("everyday two_kernels");
    write_file("rules.ini", "[slow]\nadd_options = -cl-opt-disable\nreason = r\nsource = s\n");
    run_ok("cltape report " TRACE " --quirks rules.ini -o page.html");
    assert_matches(read_file("page.html"), "<h2>Quirk rules</h2>\n<ul>\n<li>slow");
    assert_contains(report_on(OPENCL_1_2, "match"), "<h2>Adaptations");
    assert_contains(report_on("FAULTY_CRASH=clFinish", "crash"), "clFinish");
    assert_contains(report_on("FAULTY_NO_COMPILER=1", "unsupported"), "compiler");
}

Test(report, a_million_calls_make_a_small_page)
{
    record("loads arguments 1000000 1");
    cr_assert_geq(number_at(trace_info(), "calls"), 1000000);
    cr_assert_lt(strlen(report_on("FAULTY_FAIL=clSetKernelArg:-5:999000", "mismatch")), 50000);
}

Test(report, no_trace_is_overwritten)
{
    record("everyday three_calls");
    assert_status(run("cltape report " TRACE " -o " TRACE), 2);
    run_ok("cltape verify " TRACE);
}

/* The page's policy forbids scripts, so a copy without it is asked what the browser made of it. */
Test(report, a_browser_shows_it)
{
    if (run("command -v chromium")->status)
        cr_skip_test("chromium is not in PATH; `./dev setup` installs it");
    record_kernel("picture", painter, "", 16);
    g_autoptr(GString) page = g_string_new(report_on("FAULTY_CORRUPT=compute:1:0:70", "mismatch"));
    assert_number(g_string_replace(page, "http-equiv=Content-Security-Policy", "", 0), 1);
    write_file("probe.html",
               text("%s<script>onload = () => document.body.textContent = [document.title, "
                    "document.scripts.length, performance.getEntriesByType('resource').length, "
                    "...[...document.images].map(image => image.naturalWidth), "
                    "document.body.innerText.includes('<img src=x>')].join()</script>",
                    page->str));
    assert_contains(
        run_ok("HOME=$PWD chromium --headless --no-sandbox --disable-background-networking "
               "--host-resolver-rules='MAP * ~NOTFOUND' --dump-dom probe.html")
            ->out,
        "<body>mismatch: t.cltape,1,0,16,16,16,true<");
}
