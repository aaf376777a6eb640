#include "analysis/pages/markup.h"

#include "common/text.h"

#include <string.h>

/* GLib writes control characters as references, which XML forbids just as it does U+FFFE and
 * U+FFFF. So they are spelled out. */
void cltape_markup(GString *out, const char *format, ...)
{
    static GRegex *forbidden;
    g_assert(!strstr(format, ".*s")); /* which GLib takes apart wrongly */
    if (!forbidden)
        forbidden = g_regex_new("&#(x[0-9a-f]+);|[\\x{fffe}\\x{ffff}]", 0, 0, NULL);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autoptr(GString) lines = g_string_new(escaped);
    g_string_replace(lines, "\r\n", "\n", 0);
    g_autofree char *printable = cltape_escape_controls(lines->str, -1);
    g_autofree char *allowed = g_regex_replace(forbidden, printable, -1, 0, "\\\\\\1", 0, NULL);
    g_string_append(out, allowed);
}

static const char style[] =
    ":root{color-scheme:light dark;--line:#8884;--shade:#8881;"
    "--good:#1a7f37;--bad:#cf222e;--odd:#9a6700}"
    "body{font:15px/1.5 system-ui,sans-serif;max-width:72em;margin:1.5em auto;padding:0 1em;"
    "overflow-wrap:break-word}"
    "h1{font-size:1.5em;margin:0 0 .4em}"
    "h2{font-size:1.15em;margin:1.6em 0 .4em;border-bottom:1px solid var(--line)}"
    "h3{font-size:1em;margin:1em 0 .3em}p,ul{margin:.4em 0}small,figcaption{opacity:.75}"
    "table{border-collapse:collapse}"
    "th,td{text-align:left;vertical-align:top;padding:.2em 1.2em .2em 0}"
    "th{font-weight:600}tbody th{white-space:nowrap}th small{overflow-wrap:anywhere}"
    "pre{font:13px/1.45 ui-monospace,monospace;background:var(--shade);padding:.6em;margin:.4em 0;"
    "white-space:pre-wrap;max-height:32em;overflow:auto;counter-reset:line}"
    "pre i::before{counter-increment:line;content:counter(line);display:inline-block;width:3em;"
    "margin-right:1em;text-align:right;font-style:normal;opacity:.5}"
    "mark{background:#f9c51355;color:inherit}summary{cursor:pointer}"
    ".badge{color:#fff;background:#6e7781;border-radius:.3em;padding:.05em .5em;white-space:nowrap}"
    ".match,.pass{background:var(--good)}.expected-fail,.flaky{background:var(--odd)}"
    ".mismatch,.unstable,.crash,.hang,.fail,.error,.unexpected-pass,.not-run,.no-device{background:"
    "var(--bad)}"
    ".pictures{display:grid;grid-template-columns:repeat(3,1fr);gap:1em;margin:.8em 0}"
    "figure{margin:0}img{width:100%;max-height:70vh;object-fit:contain;object-position:left;"
    "image-rendering:pixelated;background:repeating-conic-gradient(#8884 0 25%,#0000 0 50%) 0 "
    "0/16px 16px}"
    "svg{width:100%;height:5em;background:var(--shade);fill:var(--bad);display:block}"
    ".axis{display:flex;justify-content:space-between;margin-bottom:.6em}"
    ".matrix td,.matrix th{border-bottom:1px solid var(--line)}.matrix td{max-width:24em}";

GString *cltape_page_begin(const char *title)
{
    GString *page = g_string_new(NULL);
    cltape_markup(page,
                  "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
                  "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src "
                  "data:; style-src 'unsafe-inline'\">\n"
                  "<meta name=viewport content=\"width=device-width\">\n<title>%s</title>\n",
                  title);
    g_string_append_printf(page, "<style>%s</style>\n", style);
    return page;
}

void cltape_page_end(GString *page)
{
    g_string_append(page, "<p><small>Written by cltape " CLTAPE_VERSION "</small>\n</html>\n");
}
