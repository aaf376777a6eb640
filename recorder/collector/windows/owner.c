#include "recorder/collector/windows/owner.h"

#include <sddl.h>
#include <stdio.h>

/* The user is named, since the owner of an elevated process's files is the administrators' group.
 */
SECURITY_ATTRIBUTES *cltape_owner_only(void)
{
    static SECURITY_ATTRIBUTES attributes = {.nLength = sizeof attributes};
    struct {
        TOKEN_USER user;
        char room[SECURITY_MAX_SID_SIZE];
    } answer;
    HANDLE token;
    DWORD size;
    char *user, rights[256];
    if (!attributes.lpSecurityDescriptor &&
        OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) {
        if (GetTokenInformation(token, TokenUser, &answer, sizeof answer, &size) &&
            ConvertSidToStringSidA(answer.user.User.Sid, &user)) {
            snprintf(rights, sizeof rights, "D:P(A;;0x%lx;;;%s)",
                     (unsigned long)(FILE_ALL_ACCESS & ~FILE_EXECUTE), user);
            ConvertStringSecurityDescriptorToSecurityDescriptorA(
                rights, SDDL_REVISION_1, &attributes.lpSecurityDescriptor, NULL);
            LocalFree(user);
        }
        CloseHandle(token);
    }
    return attributes.lpSecurityDescriptor ? &attributes : NULL;
}
