#include "analysis/pages/figures.h"

#include "analysis/pages/markup.h"
#include "replayer/compare/picture.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONGEST_SIDE = 800,
    MOST_BARS = 400,
    PLOT_HEIGHT = 100,
    LOWEST_BAR = 4, /* so that one wrong element in a million shows */
};

struct shown_output {
    const uint8_t *expected, *actual;
    uint64_t size;
    enum cltape_element element;
};

/* Of a stretch of elements. One that became NaN or infinite counts as the largest there is. */
struct errors {
    uint64_t count;
    double largest;
};

static void add_errors(struct errors *errors, const struct shown_output *output, uint64_t offset,
                       uint64_t size)
{
    size_t width = cltape_elements[output->element].width;
    if (memcmp(output->expected + offset, output->actual + offset, size) == 0)
        return;
    for (uint64_t at = offset; at + width <= offset + size; at += width) {
        if (memcmp(output->expected + at, output->actual + at, width) == 0)
            continue;
        double error = fabs(cltape_element_value(output->element, output->expected + at) -
                            cltape_element_value(output->element, output->actual + at));
        errors->count++;
        errors->largest = fmax(errors->largest, isnan(error) ? INFINITY : error);
    }
}

static double largest_finite(const struct errors *errors, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isfinite(errors[i].largest) ? fmax(largest, errors[i].largest) : largest;
    return largest;
}

static double share_of(double error, double largest)
{
    return largest > 0 ? fmin(error / largest, 1) : 1;
}

static void put_plot(GString *page, const char *caption, const double *heights, size_t count,
                     const struct cltape_layout *layout)
{
    cltape_markup(page,
                  "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %zu %d\" "
                  "preserveAspectRatio=none role=img><path d=\"",
                  caption, count, PLOT_HEIGHT);
    for (size_t i = 0; i < count; i++)
        if (heights[i] >= 0)
            g_string_append_printf(page, "M%zu %dv-%.0fh1V%dz", i, PLOT_HEIGHT,
                                   fmax(heights[i] * PLOT_HEIGHT, LOWEST_BAR), PLOT_HEIGHT);
    cltape_markup(page,
                  "\"/></svg><div class=axis><small>offset %" PRIu64 "</small><small>%" PRIu64
                  "</small></div></figure>\n",
                  layout->start, cltape_layout_end(layout));
}

static void put_plots(GString *page, const struct shown_output *output,
                      const struct cltape_layout *layout)
{
    size_t width = cltape_elements[output->element].width;
    uint64_t elements = output->size / width, each = (elements + MOST_BARS - 1) / MOST_BARS;
    size_t count = (elements + each - 1) / each;
    struct errors errors[MOST_BARS] = {0};
    double shares[MOST_BARS], sizes[MOST_BARS];
    for (size_t i = 0; i < count; i++)
        add_errors(&errors[i], output, i * each * width, MIN(each, elements - i * each) * width);
    double largest = largest_finite(errors, count);
    for (size_t i = 0; i < count; i++) {
        shares[i] = errors[i].count ? (double)errors[i].count / (double)each : -1;
        sizes[i] = errors[i].count ? share_of(errors[i].largest, largest) : -1;
    }
    g_autofree char *where =
        g_strdup_printf("Where it differs, even within the tolerance; each bar is for %" PRIu64
                        " element%s of type %s",
                        each, each == 1 ? "" : "s", cltape_elements[output->element].name);
    g_autofree char *how_much = g_strdup_printf("The largest difference there, up to %g", largest);
    put_plot(page, where, shares, count, layout);
    put_plot(page, how_much, sizes, count, layout);
}

/* A picture that shows every `step`th pixel of an image. */
struct thumbnail {
    uint64_t width, height, step;
    uint64_t full_width, full_height, pixel_size;
};

static void put_picture(GString *page, const char *caption, const uint8_t *rgba,
                        const struct thumbnail *shape)
{
    g_autoptr(GBytes) png = cltape_png_encode(rgba, shape->width, shape->height);
    g_autofree char *digits =
        png ? g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png)) : NULL;
    if (digits)
        g_string_append_printf(page,
                               "<figure><figcaption>%s</figcaption><img alt=\"%s\" "
                               "src=\"data:image/png;base64,%s\"></figure>\n",
                               caption, caption, digits);
}

/* The two lie one below the other, so that integers get one scale. */
static uint8_t *decode_both(const struct shown_output *output, const struct cltape_memory *image,
                            const struct thumbnail *shape)
{
    g_autoptr(GByteArray) pixels = g_byte_array_new();
    for (int half = 0; half < 2; half++)
        for (uint64_t y = 0; y < shape->full_height; y += shape->step)
            for (uint64_t x = 0; x < shape->full_width; x += shape->step)
                g_byte_array_append(pixels,
                                    (half ? output->actual : output->expected) +
                                        (y * shape->full_width + x) * shape->pixel_size,
                                    (guint)shape->pixel_size);
    return cltape_picture_decode(
        &(struct cltape_picture){image, shape->width, 2 * shape->height, pixels->data});
}

/* Over a dim copy of the expected picture. No wrong pixel is lost in shrinking it. */
static void paint_difference(uint8_t *rgba, const struct shown_output *output,
                             const struct thumbnail *shape)
{
    size_t count = shape->width * shape->height;
    g_autofree struct errors *errors = g_new0(struct errors, count);
    for (uint64_t y = 0; y < shape->full_height; y++)
        for (uint64_t x = 0; x < shape->full_width; x += shape->step)
            add_errors(&errors[y / shape->step * shape->width + x / shape->step], output,
                       (y * shape->full_width + x) * shape->pixel_size,
                       MIN(shape->step, shape->full_width - x) * shape->pixel_size);
    double largest = largest_finite(errors, count);
    for (size_t i = 0; i < count; i++, rgba += 4) {
        uint8_t grey = (uint8_t)((rgba[0] + rgba[1] + rgba[2]) / 12);
        double heat = sqrt(share_of(errors[i].largest, largest));
        const uint8_t same[] = {grey, grey, grey, UINT8_MAX},
                      other[] = {(uint8_t)(40 + 215 * heat), 50, (uint8_t)(220 - 190 * heat),
                                 UINT8_MAX};
        memcpy(rgba, errors[i].count ? other : same, sizeof same);
    }
}

static void put_pictures(GString *page, const struct shown_output *output,
                         const struct cltape_output_label *label)
{
    const struct cltape_memory *image = &label->memory;
    uint64_t width = cltape_picture_width(image, &label->layout),
             height = output->size / image->element_size / width;
    uint64_t step = (MAX(width, height) + LONGEST_SIDE - 1) / LONGEST_SIDE;
    struct thumbnail shape = {
        (width + step - 1) / step, (height + step - 1) / step, step, width, height,
        image->element_size};
    g_autofree uint8_t *rgba = decode_both(output, image, &shape);
    g_string_append(page, "<div class=pictures>\n");
    put_picture(page, "Expected", rgba, &shape);
    put_picture(page, "Actual", rgba + 4 * shape.width * shape.height, &shape);
    paint_difference(rgba, output, &shape);
    put_picture(page, "Difference: blue is small, red the largest", rgba, &shape);
    cltape_markup(page,
                  "</div>\n<p><small>%" PRIu64 " by %" PRIu64
                  " pixels%s. replay --dump-outputs writes them in full.</small>\n",
                  width, height, step > 1 ? ", shrunk" : "");
}

void cltape_figures_put(GString *page, const struct cltape_output_copy *copy,
                        const struct cltape_sample *worst)
{
    const uint64_t largest_pixel = 64;
    const struct cltape_output_label *label = &copy->label;
    uint64_t pixel_size = label->memory.element_size, width = cltape_elements[worst->element].width;
    bool is_image = pixel_size && pixel_size <= largest_pixel &&
                    cltape_picture_width(&label->memory, &label->layout);
    bool is_typed = cltape_elements[worst->element].type_class && width <= copy->size &&
                    (worst->offset - label->layout.start) % width == 0 &&
                    (!is_image || pixel_size % width == 0);
    struct shown_output output = {copy->expected, copy->actual, copy->size,
                                  is_typed ? worst->element : CLTAPE_UCHAR};
    if (is_image)
        put_pictures(page, &output, label);
    else
        put_plots(page, &output, &label->layout);
}
