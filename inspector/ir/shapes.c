/* Lays all the stores to an object over one period of its bytes, and reads the shape from that.
 * Any period is sound, since a store counts at each place where it may fall. */
#include "inspector/ir/analysis.h"

enum {
    SEARCH_BUDGET = 1 << 22,            /* for each object; it takes some tenths of a second */
    PADDING = CLTAPE_IR_UNFOLLOWED << 1 /* a further trait */
};

/* What is known about a place, the best evidence first. */
enum shape_layer {
    STORED,
    ZEROED,    /* the types that zeros are stored as */
    UNDEFINED, /* stored without a value, like the fourth lane of a float3 */
    INDEXED,   /* the types that the stores' addresses are computed with */
    LAYER_COUNT
};

struct shape_canvas {
    const struct cltape_ir_analysis *analysis;
    int64_t period;
    unsigned (*places)[LAYER_COUNT]; /* the traits of the elements that begin at each byte */
    unsigned traits;                 /* of all that is stored */
    enum cltape_element declared;
};

/* Returns the first address computation on the way from a pointer to its object, or NULL. Those in
 * bytes say nothing about types. */
static LLVMValueRef next_indexing(LLVMValueRef pointer)
{
    for (;; pointer = LLVMGetOperand(pointer, 0)) {
        LLVMOpcode opcode = cltape_ir_opcode(pointer);
        if (opcode != LLVMGetElementPtr && opcode != LLVMBitCast && opcode != LLVMAddrSpaceCast)
            return NULL;
        if (opcode != LLVMGetElementPtr)
            continue;
        LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
        if (type != LLVMInt8TypeInContext(LLVMGetTypeContext(type)))
            return pointer;
    }
}

/* Returns the address computation with the outermost type that a store is to a member of, or NULL.
 */
static LLVMValueRef find_indexing(const struct cltape_ir_access *store)
{
    LLVMValueRef indexing = next_indexing(store->pointer), outer;
    while (indexing && (outer = next_indexing(LLVMGetOperand(indexing, 0))) &&
           cltape_ir_operand_count(outer) > 2)
        indexing = outer;
    return indexing;
}

/* Makes the period a multiple of a length, unless it would become too long. */
static void extend_period(int64_t *period, int64_t length)
{
    if (length > 0 && length <= CLTAPE_LONGEST_SHAPE) {
        int64_t multiple = *period / cltape_ir_gcd(*period, length) * length;
        *period = multiple <= CLTAPE_LONGEST_SHAPE ? multiple : *period;
    }
}

static int64_t choose_period(const struct cltape_ir_analysis *analysis, const GPtrArray *stores)
{
    int64_t period = 1, end = 0;
    bool repeats = false;
    for (guint i = 0; i < stores->len; i++)
        extend_period(&period, ((struct cltape_ir_access *)stores->pdata[i])->alignment);
    for (guint i = 0; i < stores->len; i++) {
        const struct cltape_ir_access *store = stores->pdata[i];
        LLVMValueRef indexing = find_indexing(store);
        if (indexing)
            extend_period(&period, cltape_ir_array_stride(analysis->layout,
                                                          LLVMGetGEPSourceElementType(indexing)));
        extend_period(&period, store->offset.stride);
        repeats |= store->offset.stride != 0;
        end = MAX(end, store->offset.first + store->offset.span + store->size);
    }
    if (!repeats)
        extend_period(&period, (end + period - 1) / period * period);
    return period;
}

static void paint(struct shape_canvas *canvas, enum shape_layer layer,
                  struct cltape_ir_offset offset, int64_t at, unsigned traits)
{
    int64_t stride = cltape_ir_gcd(offset.stride, canvas->period);
    for (int64_t i = 0; i < (offset.step ? MIN(offset.span / offset.step + 1, stride) : 1); i++)
        for (int64_t place = cltape_ir_modulo(offset.first + i * offset.step + at, stride);
             place < canvas->period; place += stride)
            canvas->places[place][layer] |= traits;
}

static void paint_store(struct shape_canvas *canvas, const struct cltape_ir_access *store,
                        struct cltape_ir_origins *origins)
{
    if (store->size > CLTAPE_LONGEST_SHAPE)
        canvas->traits |= CLTAPE_IR_UNFOLLOWED;
    for (int64_t at = 0; at < store->size && !(canvas->traits & CLTAPE_IR_UNFOLLOWED);) {
        unsigned traits = cltape_ir_stored_traits(canvas->analysis, store, at, origins);
        canvas->traits |= traits;
        if (!traits)
            paint(canvas, UNDEFINED, store->offset, at, PADDING);
        else
            paint(canvas, traits & CLTAPE_IR_TYPELESS ? ZEROED : STORED, store->offset, at, traits);
        at += MAX(traits & CLTAPE_IR_WIDTHS, 1);
    }
}

/* A union has the type of one member, whose padding may be another member's data. */
static bool has_union(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return has_union(LLVMGetElementType(type));
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return false;
    bool is_found = LLVMGetStructName(type) && g_str_has_prefix(LLVMGetStructName(type), "union.");
    for (unsigned i = 0; !is_found && i < LLVMCountStructElementTypes(type); i++)
        is_found = has_union(LLVMStructGetTypeAtIndex(type, i));
    return is_found;
}

static void paint_indexing(struct shape_canvas *canvas, LLVMValueRef indexing)
{
    const struct cltape_ir_analysis *analysis = canvas->analysis;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(indexing);
    int64_t size = cltape_ir_array_stride(analysis->layout, type);
    if (!size || size > CLTAPE_LONGEST_SHAPE || has_union(type))
        return;
    struct cltape_ir_offset offset =
        cltape_ir_offset_align(cltape_ir_offset_of(analysis->offsets, LLVMGetOperand(indexing, 0)),
                               LLVMABIAlignmentOfType(analysis->layout, type));
    offset = cltape_ir_offset_repeat(offset, size);
    for (int64_t at = 0; at < size; at++) {
        int64_t within = at;
        LLVMTypeRef scalar = cltape_ir_scalar_at(analysis->layout, type, &within);
        if (!scalar || !within)
            paint(canvas, INDEXED, offset, at,
                  scalar ? cltape_ir_traits_of(analysis, scalar) : PADDING);
    }
}

static void paint_indexings(struct shape_canvas *canvas, const GPtrArray *stores)
{
    g_autoptr(GHashTable) painted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < stores->len; i++) {
        LLVMValueRef indexing = find_indexing(stores->pdata[i]);
        if (indexing && g_hash_table_add(painted, indexing))
            paint_indexing(canvas, indexing);
    }
}

/* Returns the type that a parameter is declared to point to, or that of its lanes. SPIR-V has no
 * signs, and llvm-spirv calls every byte a char. */
static enum cltape_element declared_element(const struct cltape_ir_analysis *analysis,
                                            unsigned object)
{
    const char *type =
        object == CLTAPE_IR_INDIRECT ? "" : cltape_ir_parameter_type(analysis, object);
    g_autofree char *name = g_strndup(type, strcspn(type, " *0123456789"));
    enum cltape_element element = cltape_element_named(name);
    bool is_spirv =
        LLVMGetNamedMetadataNumOperands(LLVMGetGlobalParent(analysis->kernel), "spirv.Source");
    return is_spirv && element == CLTAPE_CHAR ? CLTAPE_UCHAR : element;
}

/* A place that holds a real or an integer is an integer, which allows the smaller difference. */
static enum cltape_element element_of(const struct shape_canvas *canvas, unsigned traits)
{
    const struct cltape_element_type *declared = &cltape_elements[canvas->declared];
    size_t width = traits & CLTAPE_IR_WIDTHS;
    enum cltape_type_class type_class = traits & CLTAPE_IR_INTEGER ? CLTAPE_INTEGER : CLTAPE_REAL;
    bool is_signed = type_class == CLTAPE_REAL || traits & CLTAPE_IR_SIGNED ||
                     (!(traits & CLTAPE_IR_UNSIGNED) && declared->type_class == CLTAPE_INTEGER &&
                      declared->width == width && declared->is_signed);
    for (enum cltape_element element = CLTAPE_CHAR; element <= CLTAPE_DOUBLE; element++) {
        const struct cltape_element_type *type = &cltape_elements[element];
        if (type->width == width && type->type_class == type_class && type->is_signed == is_signed)
            return element;
    }
    return CLTAPE_UNTYPED;
}

/* Returns the element that a layer has at a place. It is UNTYPED if there is none, or if it would
 * overlap one of that layer or a better one. */
static enum cltape_element element_in(const struct shape_canvas *canvas, enum shape_layer layer,
                                      int64_t place)
{
    unsigned traits = canvas->places[place][layer];
    if (traits & PADDING)
        return traits == PADDING ? CLTAPE_PADDING : CLTAPE_UNTYPED;
    enum cltape_element element = element_of(canvas, traits);
    int64_t end = place + (int64_t)cltape_elements[element].width;
    while (++place < end)
        if (place == canvas->period ||
            (canvas->places[place][layer] | canvas->places[place][STORED]) & CLTAPE_IR_WIDTHS)
            return CLTAPE_UNTYPED;
    return element;
}

/* Returns the elements of the period, or NULL if the stores disagree. Free it. */
static GString *read_elements(const struct shape_canvas *canvas)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    for (int64_t place = 0; place < canvas->period;) {
        const unsigned *layers = canvas->places[place];
        enum cltape_element element = element_in(canvas, STORED, place);
        if (layers[STORED] && element == CLTAPE_UNTYPED)
            return NULL;
        if (element == CLTAPE_UNTYPED)
            element = element_in(canvas, layers[ZEROED] ? ZEROED : UNDEFINED, place);
        if (element == CLTAPE_UNTYPED)
            element = element_in(canvas, INDEXED, place);
        g_string_append_c(shape, (char)element);
        place += (int64_t)cltape_elements[element].width;
    }
    return g_steal_pointer(&shape);
}

/* Says whether a shape has only that element, at multiples of its width, and untyped bytes. */
static bool is_all(const char *shape, enum cltape_element element)
{
    size_t at = 0, width = cltape_elements[element].width;
    for (; *shape; at += cltape_elements[(size_t)*shape++].width)
        if (*shape != CLTAPE_UNTYPED && (*shape != (char)element || at % width))
            return false;
    return at % width == 0;
}

/* Returns the shortest shape that says the same. The gaps between elements of one type, which the
 * kernel leaves alone, are taken to have that type too. */
static const char *shortened(GString *shape)
{
    enum cltape_element first =
        (enum cltape_element)shape->str[strspn(shape->str, cltape_shape_of(CLTAPE_UNTYPED))];
    if (cltape_elements[first].type_class && is_all(shape->str, first))
        return cltape_shape_of(first);
    size_t length = 1;
    while (shape->len % length || memcmp(shape->str, shape->str + length, shape->len - length) != 0)
        length++;
    return g_intern_string(g_string_truncate(shape, length)->str);
}

void cltape_ir_find_shape(const struct cltape_ir_analysis *analysis, unsigned object,
                          struct cltape_parameter_facts *facts)
{
    g_autoptr(GPtrArray) stores = g_ptr_array_new();
    for (guint i = 0; i < analysis->accesses->len; i++) {
        struct cltape_ir_access *access = analysis->accesses->pdata[i];
        if (access->is_store && cltape_ir_set_has(access->objects, object))
            g_ptr_array_add(stores, access);
    }
    struct shape_canvas canvas = {.analysis = analysis,
                                  .period = choose_period(analysis, stores),
                                  .declared = declared_element(analysis, object)};
    canvas.places = g_malloc0_n((size_t)canvas.period, sizeof *canvas.places);
    struct cltape_ir_origins origins = {.budget = SEARCH_BUDGET};
    for (guint i = 0; i < stores->len; i++)
        paint_store(&canvas, stores->pdata[i], &origins);
    paint_indexings(&canvas, stores);

    bool is_followed = !(canvas.traits & CLTAPE_IR_UNFOLLOWED);
    g_autoptr(GString) shape = is_followed ? read_elements(&canvas) : NULL;
    facts->shape = shape ? shortened(shape) : cltape_shape_of(CLTAPE_UNTYPED);
    facts->copied = is_followed && !(canvas.traits & CLTAPE_IR_COMPUTED) ? origins.loaded : 0;
    g_free(canvas.places);
}
