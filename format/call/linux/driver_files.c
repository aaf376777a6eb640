#include "format/call/linux/driver_files.h"

#include "format/base/buffer.h"
#include "format/base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 64 * 1024
};

/* Drivers open these files only while they compile, too late to be found among the loaded
 * libraries. Relative patterns start at the library's folder, and cover both an installed driver
 * and a build tree. */
static const struct {
    const char *library, *pattern;
} parts[] = {
    {"libpocl.so*", "{pocl,devices/*}/libpocl-devices-*.so"},
    {"libpocl.so*", "{{..,../..}/share/pocl/{*,include/*},../kernel/*/*.bc}"},
    {"lib[MR]*OpenCL.so*", "{gallium-pipe/*.so,{.,../share}/clc/*.spv}"},
    {"lib[MR]*OpenCL.so*", "/usr/{.,local}/{share,lib,lib64,libexec}/clc/*.spv"},
    {"libMesaOpenCL.so*", "/usr/{share,lib,lib64}/clc/{cedar,cypress,barts,cayman,tahiti}-*.bc"},
    {"libMesaOpenCL.so*", "/usr/include/clc/{.,*,*/*}/*.{h,inc}"},
    {"libclang[-F]*.so*",
     "../{lib,lib64,llvm-*/lib}/clang/*/include/{opencl-c*,std*,float,limits}.h"},
    {"libintelocl.so*", "{*.rtl,*.o,cl.cfg,*ocl_svml_*.so}"},
    {"libigdrcl.so*", "{.,..,../..}/lib{igc,igdfcl,opencl-clang}*.so.*"},
    {"libnvidia-opencl.so*", "lib{cuda,nvidia-{nvvm,ptxjitcompiler,compiler,gpucomp}*}.so.*"},
    {"libamdocl*.so*", "{libamd_comgr.so.*,../amdgcn/bitcode/*.bc}"},
    {"liboclgrind-[0-9]*", "oclgrind/*/*"},
};

static uint64_t combine(uint64_t first, uint64_t second)
{
    return cltape_hash((uint64_t[]){first, second}, 2 * sizeof(uint64_t)).low;
}

uint64_t cltape_file_range_hash(int descriptor, off_t start, off_t end)
{
    uint8_t *piece = malloc(PIECE_SIZE);
    uint64_t hash = piece != NULL;
    while (hash && start < end) {
        size_t wanted = end - start < PIECE_SIZE ? (size_t)(end - start) : PIECE_SIZE;
        ssize_t got = pread(descriptor, piece, wanted, start);
        if (got < 0 && errno == EINTR)
            continue;
        hash = got > 0 ? combine(hash, cltape_hash(piece, (size_t)got).low) : 0;
        start += got;
    }
    free(piece);
    return hash;
}

/* Opening a device or a pipe can have effects, so only a regular file is opened. */
uint64_t cltape_path_hash(const char *path, cltape_file_hasher hasher)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return 0;
    uint64_t hash = fstat(descriptor, &status) == 0 ? hasher(descriptor, &status) : 0;
    close(descriptor);
    return hash;
}

static void put_pattern(struct cltape_buffer *text, const char *folder, const char *pattern)
{
    for (const char *at = folder; *at && *pattern != '/'; at++) {
        if (strchr("*?[]{},\\", *at))
            cltape_buffer_append(text, "\\", 1);
        cltape_buffer_append(text, at, 1);
    }
    cltape_buffer_append(text, "/", *pattern != '/');
    cltape_buffer_append(text, pattern, strlen(pattern) + 1);
}

/* The hashes are added, because glob's order depends on the locale. */
uint64_t cltape_matches_hash(const char *folder, const char *pattern, cltape_file_hasher hasher)
{
    struct cltape_buffer text = {0};
    put_pattern(&text, folder, pattern);
    glob_t found = {0};
    uint64_t sum = 0;
    if (!text.failed && glob((char *)text.data, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++) {
            const char *name = strrchr(found.gl_pathv[i], '/');
            uint64_t contents = cltape_path_hash(found.gl_pathv[i], hasher);
            sum += contents ? combine(cltape_hash(name, strlen(name)).low, contents) : 0;
        }
    globfree(&found);
    cltape_buffer_release(&text);
    return sum;
}

uint64_t cltape_library_hash(const char *library, cltape_file_hasher hasher)
{
    char *folder = realpath(library, NULL);
    if (!folder)
        return 0;
    uint64_t hash = cltape_path_hash(folder, hasher);
    char *name = strrchr(folder, '/');
    *name++ = '\0';
    for (size_t i = 0; i < CLTAPE_COUNT_OF(parts); i++)
        if (fnmatch(parts[i].library, name, 0) == 0)
            hash += cltape_matches_hash(folder, parts[i].pattern, hasher);
    free(folder);
    return hash;
}
