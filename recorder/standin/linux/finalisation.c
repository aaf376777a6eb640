/* The dynamic linker cannot be given a dependency afterwards. But it reads the length of a
 * library's list of destructors only at exit, so the loader's is set to 0 and the list is run from
 * here. */
#include "recorder/standin/standin.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void destructor(void);
typedef ElfW(Dyn) dynamic_entry;

static destructor *const *destructors;
static size_t destructor_count;

static dynamic_entry *find_entry(const struct link_map *library, int tag)
{
    for (dynamic_entry *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

struct memory_page {
    uintptr_t start, size;
    bool is_data;      /* it was loaded as writable */
    bool is_protected; /* the dynamic linker has made it read-only since */
};

static int describe_page(struct dl_phdr_info *library, size_t size, void *argument)
{
    struct memory_page *page = argument;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t begin = library->dlpi_addr + segment->p_vaddr, end = begin + segment->p_memsz;
        if (begin >= page->start + page->size || end <= page->start)
            continue;
        page->is_data |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
        page->is_protected |= segment->p_type == PT_GNU_RELRO && end >= page->start + page->size;
    }
    return page->is_data;
}

static bool clear(dynamic_entry *entry)
{
    struct memory_page page = {.size = (uintptr_t)getpagesize()};
    page.start = (uintptr_t)&entry->d_un / page.size * page.size;
    dl_iterate_phdr(describe_page, &page);
    if (!page.is_data ||
        (page.is_protected && mprotect((void *)page.start, page.size, PROT_READ | PROT_WRITE) != 0))
        return false;
    entry->d_un.d_val = 0;
    if (page.is_protected)
        mprotect((void *)page.start, page.size, PROT_READ);
    return true;
}

void cltape_finalisation_take_over(void *loader)
{
    struct link_map *library;
    if (!loader || destructors || dlinfo(loader, RTLD_DI_LINKMAP, &library) != 0)
        return;
    dynamic_entry *list = find_entry(library, DT_FINI_ARRAY),
                  *size = find_entry(library, DT_FINI_ARRAYSZ);
    size_t count = list && size ? size->d_un.d_val / sizeof *destructors : 0;
    if (count && clear(size)) {
        destructors = (destructor *const *)(library->l_addr + list->d_un.d_ptr);
        destructor_count = count;
    }
}

__attribute__((destructor)) static void finalise_loader(void)
{
    while (destructor_count)
        destructors[--destructor_count]();
}
