#include "analysis/text/text.h"

#include <float.h>

static inline void put_digits(GString *out, uint64_t number, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    cltape_put_bytes(out, digits + first, sizeof digits - first);
}

void cltape_put_unsigned(GString *out, uint64_t number)
{
    put_digits(out, number, 10);
}

void cltape_put_signed(GString *out, int64_t number)
{
    if (number < 0)
        cltape_put(out, "-");
    cltape_put_unsigned(out, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

void cltape_put_hex(GString *out, uint64_t number)
{
    cltape_put(out, "0x");
    put_digits(out, number, 16);
}

void cltape_put_real(GString *out, double number, bool is_single)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = is_single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, number);
        double parsed = g_ascii_strtod(text, NULL);
        if (is_single ? (float)parsed == (float)number : parsed == number)
            break;
    }
    cltape_put(out, text);
    if (!strpbrk(text, ".e"))
        cltape_put(out, ".0");
}

void cltape_put_object(GString *out, cltape_id id)
{
    cltape_put(out, cltape_object_type_name(cltape_id_type(id)));
    cltape_put(out, "#");
    cltape_put_unsigned(out, cltape_id_serial(id));
}

void cltape_put_flags(GString *out, enum cltape_group group, uint64_t flags)
{
    const char *whole = flags ? cltape_constant_name(group, flags) : "0";
    if (whole) {
        cltape_put(out, whole);
        return;
    }
    const char *separator = "";
    for (uint64_t bit = 1; bit && bit <= flags; bit <<= 1) {
        const char *name = flags & bit ? cltape_constant_name(group, bit) : NULL;
        if (!name)
            continue;
        cltape_put(out, separator);
        cltape_put(out, name);
        separator = "|";
        flags &= ~bit;
    }
    if (flags) {
        cltape_put(out, separator);
        cltape_put_hex(out, flags);
    }
}

void cltape_put_sizes(GString *out, const struct cltape_value *sizes)
{
    for (size_t i = 0; i < cltape_value_length(sizes); i++) {
        if (i)
            cltape_put(out, "x");
        cltape_put_unsigned(out, sizes->items[i].number);
    }
}

/* Appends one character that may need an escape, and returns how many bytes it took. */
static size_t put_special(GString *out, const char *bytes, size_t size)
{
    static const char *const escapes[UCHAR_MAX + 1] = {
        ['\0'] = "\\u0000", ['\t'] = "\\t", ['\n'] = "\\n",
        ['\r'] = "\\r",     ['"'] = "\\\"", ['\\'] = "\\\\",
    };
    if (escapes[(uint8_t)*bytes]) {
        cltape_put(out, escapes[(uint8_t)*bytes]);
        return 1;
    }
    gunichar character = g_utf8_get_char_validated(bytes, (gssize)size);
    if (!g_unichar_validate(character)) {
        cltape_put(out, "\\ufffd");
        return 1;
    }
    if (character > UINT16_MAX || g_unichar_isprint(character))
        g_string_append_unichar(out, character);
    else
        g_string_append_printf(out, "\\u%04x", character);
    return (size_t)(g_utf8_next_char(bytes) - bytes);
}

void cltape_put_escaped(GString *out, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t end = at;
        while (end < size && g_ascii_isprint(bytes[end]) && bytes[end] != '"' && bytes[end] != '\\')
            end++;
        cltape_put_bytes(out, bytes + at, end - at);
        at = end < size ? end + put_special(out, bytes + end, size - end) : end;
    }
}

void cltape_put_quoted(GString *out, const char *text)
{
    if (!text) {
        cltape_put(out, "null");
        return;
    }
    cltape_put(out, "\"");
    cltape_put_escaped(out, text, strlen(text));
    cltape_put(out, "\"");
}

static void put_termination(GString *out, uint64_t code)
{
    static const struct {
        uint32_t code;
        const char *meaning;
    } statuses[] = {
        {0x80000003, "breakpoint"},          {0xC0000005, "access violation"},
        {0xC000001D, "illegal instruction"}, {0xC0000094, "division by zero"},
        {0xC00000FD, "stack overflow"},      {0xC000013A, "Ctrl-C"},
        {0xC0000374, "heap corruption"},     {0xC0000409, "fail-fast exit"},
        {0xE06D7363, "C++ exception"},
    };
    g_string_append_printf(out,
                           code > INT32_MAX ? "killed with status 0x%X" : "killed with status %u",
                           (unsigned)code);
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (statuses[i].code == code)
            g_string_append_printf(out, " (%s)", statuses[i].meaning);
}

void cltape_put_ending(GString *out, enum cltape_ending ending, uint64_t code)
{
    /* By Linux's numbers, whichever system reads the trace. */
    static const char *const signals[] = {
        [1] = "SIGHUP",   [2] = "SIGINT",   [3] = "SIGQUIT",  [4] = "SIGILL",   [5] = "SIGTRAP",
        [6] = "SIGABRT",  [7] = "SIGBUS",   [8] = "SIGFPE",   [9] = "SIGKILL",  [10] = "SIGUSR1",
        [11] = "SIGSEGV", [12] = "SIGUSR2", [13] = "SIGPIPE", [14] = "SIGALRM", [15] = "SIGTERM",
        [24] = "SIGXCPU", [25] = "SIGXFSZ", [31] = "SIGSYS",
    };
    if (ending == CLTAPE_ENDED_UNKNOWN) {
        cltape_put(out, "unknown");
        return;
    }
    if (ending == CLTAPE_ENDED_TERMINATED) {
        put_termination(out, code);
        return;
    }
    cltape_put(out, ending == CLTAPE_ENDED_EXIT ? "exited with status " : "killed by signal ");
    cltape_put_unsigned(out, code);
    if (ending == CLTAPE_ENDED_SIGNAL && code < G_N_ELEMENTS(signals) && signals[code])
        g_string_append_printf(out, " (%s)", signals[code]);
}

char *cltape_call_title(uint64_t call, const char *function, const char *kernel)
{
    char *title = g_strdup_printf("call %" G_GUINT64_FORMAT " %s%s%s%s", call, function,
                                  kernel ? "(" : "", kernel ? kernel : "", kernel ? ")" : "");
    return g_strdelimit(title, "\n", ' ');
}
