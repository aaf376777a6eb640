#include "recorder/collector/windows/interception.h"

#include "format/base/windows/wide.h"
#include "recorder/os/os.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_VARIABLE = 32767,
    REMOVAL_TRIES = 10,
    REMOVAL_PAUSE_MS = 20
};

static struct cltape_wide_path join(const wchar_t *folder, const wchar_t *name)
{
    struct cltape_wide_path path;
    swprintf(path.text, CLTAPE_LONGEST_PATH, L"%ls%ls", folder, name);
    return path;
}

/* The loader reads OPENCL_LAYERS in the program's code page, which a short name is sure to fit. */
static bool make_folder(struct cltape_interception *interception)
{
    struct cltape_wide_path temporary = {L""};
    GetTempPathW(CLTAPE_LONGEST_PATH, temporary.text);
    GetShortPathNameW(temporary.text, temporary.text, CLTAPE_LONGEST_PATH);
    swprintf(interception->folder.text, CLTAPE_LONGEST_PATH, L"%lscltape-%lx-%llx\\",
             temporary.text, GetCurrentProcessId(), cltape_os_now_ns());
    return CreateDirectoryW(interception->folder.text, NULL);
}

/* Wine loads its own OpenCL.dll in the place of any other, unless it is told not to. Under another
 * name, the stand-in gets calls only by redirecting them. */
static const wchar_t *stand_in_name(void)
{
    const char *overrides = getenv("WINEDLLOVERRIDES");
    bool is_name_taken = cltape_wine_version() && !(overrides && strstr(overrides, "opencl=n"));
    return is_name_taken ? L"" CLTAPE_STANDIN_FILE : L"" CLTAPE_LOADER_FILE;
}

static bool copy_library(const char *folder, const char *name, const wchar_t *copy,
                         struct cltape_error *error)
{
    char path[CLTAPE_LONGEST_PATH];
    snprintf(path, sizeof path, "%s\\%s", folder, name);
    wchar_t *wide = cltape_widen(path);
    bool is_copied = CopyFileW(wide, copy, TRUE) ||
                     CLTAPE_FAIL(error,
                                 "cannot copy %s: %s; unpack the whole zip again, and check that "
                                 "no virus scanner has removed it",
                                 path, cltape_last_error().text);
    /* A copy of a read-only file could not be deleted. */
    SetFileAttributesW(copy, FILE_ATTRIBUTE_NORMAL);
    free(wide);
    return is_copied;
}

/* The last layer is the one nearest the program. */
static void name_layer(const wchar_t *layer)
{
    static wchar_t list[LONGEST_VARIABLE];
    DWORD length = GetEnvironmentVariableW(L"OPENCL_LAYERS", list, LONGEST_VARIABLE);
    swprintf(list + length, LONGEST_VARIABLE - length, L"%ls%ls", length ? L";" : L"", layer);
    SetEnvironmentVariableW(L"OPENCL_LAYERS", list);
}

bool cltape_interception_init(struct cltape_interception *interception, const char *library_folder,
                              struct cltape_error *error)
{
    if (!make_folder(interception))
        return CLTAPE_FAIL(error, "cannot make a temporary folder: %s; set TMP to another folder",
                           cltape_last_error().text);
    interception->stand_in = join(interception->folder.text, stand_in_name());
    interception->layer = join(interception->folder.text, L"" CLTAPE_LAYER_FILE);
    if (!copy_library(library_folder, CLTAPE_STANDIN_FILE, interception->stand_in.text, error) ||
        !copy_library(library_folder, CLTAPE_LAYER_FILE, interception->layer.text, error)) {
        cltape_interception_release(interception);
        return false;
    }
    name_layer(interception->layer.text);
    return true;
}

/* A process lets go of its libraries a moment after it has ended. */
void cltape_interception_release(const struct cltape_interception *interception)
{
    for (int tries = 0; tries < REMOVAL_TRIES; tries++, Sleep(REMOVAL_PAUSE_MS)) {
        DeleteFileW(interception->stand_in.text);
        DeleteFileW(interception->layer.text);
        if (RemoveDirectoryW(interception->folder.text))
            return;
    }
}
