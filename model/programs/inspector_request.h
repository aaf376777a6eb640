/* What cltape asks of the inspector, and how that answers.
 *
 *     cltape-inspect REQUEST CLANG LLVM_SPIRV
 *
 * REQUEST is a file with one encoded value (format/call/value.h), which holds all that the facts
 * depend on. So its hash names them in the cache. The other two words are the paths of the tools;
 * one that the request does not need may be empty. The working directory is a scratch folder.
 *
 * The inspector prints the facts as JSON, with a NUL after them. It prints them again once they
 * have their varied code, so that a failure in that step loses nothing else. If there are no
 * facts, it prints a clause that says why, and its status is CLTAPE_INSPECTOR_REFUSED. */
#pragma once

#include "format/call/value.h"

#include <glib.h>

enum {
    CLTAPE_INSPECTOR_REFUSED = 3
};

enum cltape_request_field {
    /* These say what the program is. Facts in a trace hold for as long as these stay the same. */
    CLTAPE_INSPECT_UNITS,        /* the list of all that is linked into it */
    CLTAPE_INSPECT_KIND,         /* a cltape_code_kind */
    CLTAPE_INSPECT_RELAXED_MATH, /* 1 if an option of any step allows that */
    CLTAPE_INSPECT_MACROS,       /* the list of the predefined ones that its texts mention */

    CLTAPE_INSPECT_DEVICE,  /* a list of clang's arguments for the reference device */
    CLTAPE_INSPECT_KERNELS, /* the names of those that are launched, and so are varied */
    CLTAPE_INSPECT_PRODUCT, /* a cltape_inspector_product */
    CLTAPE_INSPECT_FIELD_COUNT
};

/* Anything but the facts comes as one encoded value, in the `product` of facts with no kernels. */
enum cltape_inspector_product {
    CLTAPE_PRODUCT_FACTS,
    CLTAPE_PRODUCT_CHECKED_CODE, /* see checked_code.h */
    CLTAPE_PRODUCT_FLAT_SOURCE,
};

enum cltape_flat_field {
    CLTAPE_FLAT_TEXT,      /* the preprocessed program, without what its kernels do not need */
    CLTAPE_FLAT_ARGUMENTS, /* the list of those with which clang compiles that */
    CLTAPE_FLAT_RECURSIVE, /* the name of a function that comes to call itself, or NULL */
};

enum cltape_code_kind {
    CLTAPE_CODE_BUILT,
    CLTAPE_CODE_COMPILED,
    CLTAPE_CODE_LINKED, /* from several parts, which have the varied sources */
};

/* A unit is what one clBuildProgram or clCompileProgram was given. It has either SOURCE or IL. */
enum cltape_unit_field {
    CLTAPE_UNIT_IL,
    CLTAPE_UNIT_CONSTANTS, /* alternating ids and bytes of specialisation constants */
    CLTAPE_UNIT_SOURCE,
    CLTAPE_UNIT_OPTIONS,
    CLTAPE_UNIT_HEADERS, /* the embedded ones, each as a file whose path is its name */

    /* These are as in the INCLUDES record, or NULL values. */
    CLTAPE_UNIT_FILES,
    CLTAPE_UNIT_DIRECTORY,
    CLTAPE_UNIT_SOURCE_ANCHORS,
    CLTAPE_UNIT_OPTION_ANCHORS,
    CLTAPE_UNIT_FIELD_COUNT
};

/* A macro's value is a text, NULL if it is not defined, or OPAQUE for whatever clang gives it. */
enum cltape_macro_field {
    CLTAPE_MACRO_NAME,
    CLTAPE_MACRO_VALUE,  /* on the reference device */
    CLTAPE_MACRO_OTHERS, /* the list of values that other devices may give it */
    CLTAPE_MACRO_CAUSE,  /* the name of another macro that it changes with, or NULL */
    CLTAPE_MACRO_FIELD_COUNT
};

/* Returns a field by name: CLTAPE_PART(unit, UNIT_SOURCE). */
#define CLTAPE_PART(list, name) cltape_value_item(list, CLTAPE_##name)

/* Returns a value's encoding. Unref it. */
GBytes *cltape_request_encode(const struct cltape_value *request);
