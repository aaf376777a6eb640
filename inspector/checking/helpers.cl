/* The functions that checked code calls. model/programs/launch_control.h comes before this file.
 * They have no debug information, so once they are inlined they have the line of their call. */

#define OBJECT(number) ((ulong)(number) << CLTAPE_OFFSET_BITS)
#define CONTROL ((global struct cltape_launch_control *)OBJECT(CLTAPE_CONTROL_OBJECT))
#define GROUP (CONTROL->groups[get_group_id(0)])

/* These take the place of the built-ins. */

uint cltape_get_work_dim(void)
{
    return CONTROL->work_dim;
}

size_t cltape_get_global_offset(uint axis)
{
    return axis < 3 ? CONTROL->global_offset[axis] : 0;
}

size_t cltape_get_global_size(uint axis)
{
    return axis < 3 ? CONTROL->global_size[axis] : 1;
}

size_t cltape_get_enqueued_local_size(uint axis)
{
    return axis < 3 ? CONTROL->local_size[axis] : 1;
}

size_t cltape_get_num_groups(uint axis)
{
    return axis < 3 ? CONTROL->group_count[axis] : 1;
}

size_t cltape_get_group_id(uint axis)
{
    return axis < 3 ? GROUP.id[axis] : 0;
}

size_t cltape_get_global_id(uint axis)
{
    return axis < 3 ? GROUP.first_item[axis] + get_local_id(axis) : 0;
}

size_t cltape_get_global_linear_id(void)
{
    size_t id = 0;
    for (int axis = 2; axis >= 0; axis--)
        id = id * CONTROL->global_size[axis] + cltape_get_global_id(axis) -
             CONTROL->global_offset[axis];
    return id;
}

void cltape_barrier(cl_mem_fence_flags flags)
{
    barrier(CONTROL->has_all_fences ? CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE : flags);
}

ulong cltape_argument(ulong parameter)
{
    return CONTROL->arguments[parameter];
}

/* Variables */

ulong cltape_fill(ulong variable)
{
    bool is_marked = variable >= CONTROL->first_marked && variable <= CONTROL->last_marked;
    return is_marked ? CLTAPE_MARK * 0x0101010101010101UL : 0;
}

/* Oclgrind's local memory begins as zeroes. So a launch without marks gets no further barrier. */
void cltape_fill_local(ulong variable, local uchar *bytes, ulong size)
{
    if (!cltape_fill(variable))
        return;
    if (!(get_local_id(0) | get_local_id(1) | get_local_id(2)))
        __builtin_memset(bytes, CLTAPE_MARK, size);
    barrier(CLK_LOCAL_MEM_FENCE);
}

void cltape_fill_local_argument(ulong parameter, local uchar *bytes)
{
    cltape_fill_local(parameter, bytes, cltape_argument(parameter));
}

/* Signals */

void cltape_signal(ulong signal, ulong offset)
{
    if (CONTROL->signals >> signal & 1)
        *(volatile global uchar *)(OBJECT(CLTAPE_FIRST_SIGNAL_OBJECT + signal) | offset) = 0;
}

void cltape_signal_once(ulong condition, ulong signal)
{
    if (!condition)
        return;
    cltape_signal(signal, 0);
    CONTROL->signals &= ~(1UL << signal);
}

void cltape_signal_pixel(ulong signal, float4 at)
{
    const float limit = 1 << (CLTAPE_PIXEL_BITS - 1);
    long2 pixel = convert_long2(clamp(floor(at.xy), -limit, limit - 1)) & ((1 << CLTAPE_PIXEL_BITS) - 1);
    cltape_signal(signal, pixel.x << CLTAPE_PIXEL_BITS | pixel.y);
}

/* Images */

void cltape_note_image(ulong parameter)
{
    if (CONTROL->signals)
        CONTROL->used_images[parameter] = 1;
}

void cltape_test_write(float4 at, int4 size)
{
    if (any(at < 0 | at >= convert_float4(size)))
        cltape_signal_pixel(CLTAPE_SIGNAL_WRITE_OUTSIDE, at);
}

/* A linear filter takes the pixels half a step to each side. One whose weight is below what texture
 * units resolve is taken for rounding. */
void cltape_test_read(float4 at, int4 size, ulong sampler, ulong reads_integers)
{
    float4 edge = convert_float4(size);
    float reach = sampler & CLTAPE_SAMPLER_FILTERS ? 0.5f - 1.0f / 256 : 0;
    if (sampler & CLTAPE_SAMPLER_NORMALISES)
        at *= edge;
    if (sampler & CLTAPE_SAMPLER_FILTERS && reads_integers)
        cltape_signal_pixel(CLTAPE_SIGNAL_FILTERED_INTEGERS, at);
    if (sampler & CLTAPE_SAMPLER_ADDRESSING)
        return;
    if (any(at - reach < 0))
        cltape_signal_pixel(CLTAPE_SIGNAL_READ_OUTSIDE, at - reach);
    else if (any(at + reach >= edge))
        cltape_signal_pixel(CLTAPE_SIGNAL_READ_OUTSIDE, at + reach);
}

/* Arithmetic. Each of these returns the result if that is defined. */

long cltape_undefined(ulong signal)
{
    cltape_signal_once(1, signal);
    return CLTAPE_MARK * 0x0101010101010101L;
}

long cltape_test_sum(long result, long a, long b, ulong is_signed)
{
    return result == add_sat(a, b) ? result : cltape_undefined(CLTAPE_SIGNAL_OVERFLOW);
}

long cltape_test_difference(long result, long a, long b, ulong is_signed)
{
    return result == sub_sat(a, b) ? result : cltape_undefined(CLTAPE_SIGNAL_OVERFLOW);
}

long cltape_test_product(long result, long a, long b, ulong is_signed)
{
    bool is_exact = result == (long)((ulong)a * b) && mul_hi(a, b) == result >> 63;
    return is_exact ? result : cltape_undefined(CLTAPE_SIGNAL_OVERFLOW);
}

long cltape_test_division(long result, long a, long b, ulong is_signed)
{
    return b ? result : cltape_undefined(CLTAPE_SIGNAL_DIVISION_BY_ZERO);
}

long cltape_test_conversion(long result, double number, double limit, ulong is_signed)
{
    bool fits = trunc(number) >= (is_signed ? -limit : 0) && number < limit;
    return fits ? result : cltape_undefined(CLTAPE_SIGNAL_OUT_OF_RANGE);
}

long cltape_test_24_bits(long result, long a, long b, ulong is_signed)
{
    long bias = is_signed << 23;
    return ((a + bias) | (b + bias)) >> 24 ? cltape_undefined(CLTAPE_SIGNAL_BEYOND_24_BITS) : result;
}

long cltape_test_bounds(long result, long least, long most, ulong is_signed)
{
    return (is_signed ? least > most : (ulong)least > most) ? cltape_undefined(CLTAPE_SIGNAL_DISORDERED) : result;
}

double cltape_test_real_bounds(double result, double least, double most, ulong is_signed)
{
    return least > most ? as_float((int)cltape_undefined(CLTAPE_SIGNAL_DISORDERED)) : result;
}

double cltape_test_edges(double result, double first, double second, ulong is_signed)
{
    return first < second ? result : as_float((int)cltape_undefined(CLTAPE_SIGNAL_DISORDERED));
}

double cltape_test_numbers(double result, double a, double b, ulong is_signed)
{
    return a == a && b == b ? result : as_float((int)cltape_undefined(CLTAPE_SIGNAL_NAN_OPERAND));
}
