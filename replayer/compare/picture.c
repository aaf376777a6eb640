#include "replayer/compare/picture.h"

#include "model/programs/elements.h"

#include <math.h>
#include <png.h>
#include <string.h>

/* The channels of each order as they are stored; 'L' is grey. Any other has "RGBA". */
static const struct {
    cl_channel_order order;
    const char *channels;
} orders[] = {
    {CL_R, "L"},         {CL_A, "L"},       {CL_Rx, "L"},       {CL_INTENSITY, "L"},
    {CL_LUMINANCE, "L"}, {CL_DEPTH, "L"},   {CL_RG, "RG"},      {CL_RGx, "RG"},
    {CL_RA, "LA"},       {CL_RGB, "RGB"},   {CL_RGBx, "RGB"},   {CL_sRGB, "RGB"},
    {CL_sRGBx, "RGB"},   {CL_BGRA, "BGRA"}, {CL_sBGRA, "BGRA"}, {CL_ARGB, "ARGB"},
    {CL_ABGR, "ABGR"},
};

struct decoder {
    enum cltape_element element;
    const char *channels;
    size_t count;
    double white;
};

static struct decoder decoder_of(const struct cltape_memory *image)
{
    struct decoder decoder = {cltape_element_of_channel(image->channel_type), "RGBA", 0, 1};
    const struct cltape_element_type *type = &cltape_elements[decoder.element];
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i].order == image->channel_order)
            decoder.channels = orders[i].channels;
    if (type->packing[0])
        decoder.channels = type->packing[3] ? "ABGR" : "BGR";
    decoder.count = strlen(decoder.channels);
    if (!type->packing[0])
        decoder.count = MIN(decoder.count, image->element_size / type->width);
    else if (type->width > image->element_size)
        decoder.count = 0;
    if (type->type_class == CLTAPE_NORMALISED && !type->packing[0])
        decoder.white = cltape_element_full_scale(decoder.element);
    return decoder;
}

static double channel_at(const struct decoder *decoder, const uint8_t *pixel, size_t channel)
{
    const struct cltape_element_type *type = &cltape_elements[decoder->element];
    if (!type->packing[0])
        return cltape_element_value(decoder->element, pixel + channel * type->width);
    uint64_t bits = cltape_load(pixel, type->width), most = (1U << type->packing[channel]) - 1;
    for (size_t i = 0; i < channel; i++)
        bits >>= type->packing[i];
    return (double)(bits & most) / (double)most;
}

static void decode(const struct decoder *decoder, const uint8_t *pixel, uint8_t *rgba)
{
    static const char places[] = "RGBA";
    rgba[3] = UINT8_MAX;
    for (size_t i = 0; i < decoder->count; i++) {
        uint8_t level = (uint8_t)lround(
            UINT8_MAX * fmin(fmax(channel_at(decoder, pixel, i) / decoder->white, 0), 1));
        if (decoder->channels[i] == 'L')
            memset(rgba, level, 3);
        else
            rgba[strchr(places, decoder->channels[i]) - places] = level;
    }
}

uint8_t *cltape_picture_decode(const struct cltape_picture *picture)
{
    struct decoder decoder = decoder_of(picture->image);
    size_t count = picture->width * picture->height, size = picture->image->element_size;
    for (size_t i = 0; cltape_elements[decoder.element].type_class == CLTAPE_INTEGER && i < count;
         i++)
        for (size_t channel = 0; channel < decoder.count; channel++)
            decoder.white =
                fmax(decoder.white, channel_at(&decoder, picture->pixels + i * size, channel));

    uint8_t *rgba = g_malloc0_n(count, 4);
    bool is_visible = false;
    for (size_t i = 0; i < count; i++) {
        decode(&decoder, picture->pixels + i * size, rgba + 4 * i);
        is_visible |= rgba[4 * i + 3];
    }
    /* Many programs leave the fourth channel unused. */
    for (size_t i = 0; !is_visible && i < count; i++)
        rgba[4 * i + 3] = UINT8_MAX;
    return rgba;
}

static GBytes *encode(const uint8_t *rgba, uint64_t width, uint64_t height, uint32_t flags)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (uint32_t)width,
                     .height = (uint32_t)height,
                     .format = PNG_FORMAT_RGBA,
                     .flags = flags};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    g_autofree void *bytes = g_malloc(size);
    return png_image_write_to_memory(&png, bytes, &size, false, rgba, 0, NULL)
               ? g_bytes_new(bytes, size)
               : NULL;
}

GBytes *cltape_png_encode(const uint8_t *rgba, uint64_t width, uint64_t height)
{
    return encode(rgba, width, height, 0);
}

GBytes *cltape_picture_encode(const struct cltape_picture *picture)
{
    g_autofree uint8_t *rgba = cltape_picture_decode(picture);
    return encode(rgba, picture->width, picture->height, PNG_IMAGE_FLAG_FAST);
}
