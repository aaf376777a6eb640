#include "format/trace/lookalikes.h"

#include "format/base/buffer.h"

#define MARK(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define PACKED(what, command) ": it is " what "; unpack it first, with '" command "'"
#define WEB_PAGE ": it is a web page; download the attachment itself"
#define AS_TEXT " any more: it was copied as text, which changed it; send it again as a binary file"

static const struct {
    size_t offset;
    const char *mark;
    size_t size;
    const char *advice;
} lookalikes[] = {
    {MARK(0, "PK\3\4"), PACKED("a zip archive", "unzip")},
    {MARK(0, "\x1f\x8b"), PACKED("compressed with gzip", "gunzip' or 'tar xf")},
    {MARK(0, "\3757zXZ"), PACKED("compressed with xz", "unxz' or 'tar xf")},
    {MARK(0, "\x28\xb5\x2f\xfd"), PACKED("compressed with zstd", "unzstd' or 'tar xf")},
    {MARK(0, "BZh"), PACKED("compressed with bzip2", "bunzip2' or 'tar xf")},
    {MARK(0, "7z\xbc\xaf"), PACKED("a 7-Zip archive", "7z x")},
    {MARK(0, "Rar!"), PACKED("a RAR archive", "unrar x")},
    {MARK(257, "ustar"), PACKED("a tar archive", "tar xf")},
    {MARK(0, "version https://git-lfs"), ": it is a Git LFS pointer; run 'git lfs pull'"},
    {MARK(0, "SQLite format 3"), ": it is a database; 'query' and 'errors' read your own, by a "
                                 "name that does not end in .cltape"},
    {MARK(0, "<!DOCTYPE"), WEB_PAGE},
    {MARK(0, "<!doctype"), WEB_PAGE},
    {MARK(0, "<html"), WEB_PAGE},
    {MARK(0, "\211CLTAPE\r"), AS_TEXT},
    {MARK(0, "\302\211CLTAPE"), AS_TEXT},
    {MARK(0, "\357\277\275CLTAPE"), AS_TEXT},
};

const char *cltape_lookalike_advice(const uint8_t *start, size_t size)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(lookalikes); i++)
        if (size >= lookalikes[i].offset + lookalikes[i].size &&
            memcmp(start + lookalikes[i].offset, lookalikes[i].mark, lookalikes[i].size) == 0)
            return lookalikes[i].advice;
    return size ? "; 'cltape record' makes one" : ": it is empty; 'cltape record' makes one";
}
