/* Takes the place of some imports, which then fail if the variable REFUSE has their names. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

typedef uintptr_t word;
typedef word function(word, word, word, word, word, word, word);

static bool is_refused(const char *name)
{
    const char *names = getenv("REFUSE");
    SetLastError(ERROR_ACCESS_DENIED);
    return names && strstr(names, name);
}

static function *real(const wchar_t *library, const char *name)
{
    return (function *)(void (*)(void))GetProcAddress(GetModuleHandleW(library), name);
}

#define REFUSABLE_IN(library, name, refusal)                                              \
    static word refusable_##name(word a, word b, word c, word d, word e, word f, word g)  \
    {                                                                                     \
        return is_refused(#name) ? (refusal) : real(library, #name)(a, b, c, d, e, f, g); \
    }                                                                                     \
    function *__imp_##name = refusable_##name
#define REFUSABLE(name) REFUSABLE_IN(L"kernel32.dll", name, FALSE)

// NOLINTBEGIN(clang-diagnostic-reserved-*): the linker's names for imports
REFUSABLE(WriteProcessMemory);
REFUSABLE_IN(L"ntdll.dll", NtQueueApcThread, STATUS_INVALID_HANDLE);
REFUSABLE(CreateRemoteThread);
REFUSABLE(VirtualProtect);
REFUSABLE(AssignProcessToJobObject);
// NOLINTEND(clang-diagnostic-reserved-*)
