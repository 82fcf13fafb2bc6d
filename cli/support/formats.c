#include "support/formats.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Bytes that every file of a format has at one offset. They may include zeros. */
typedef struct signature {
    const char *bytes;
    size_t length, offset;
} signature;

#define AT(offset, bytes)                                                                                              \
    {                                                                                                                  \
        bytes, sizeof(bytes) - 1, offset                                                                               \
    }

enum { MAX_SIGNATURES = 4 };

/* The first match counts, so signatures that raw data could have by chance come last. */
static const struct {
    cli_format format;
    signature signatures[MAX_SIGNATURES];
} formats[] = {
    {.format = {.name = "a .npy file", .extensions = ".npy ", .encoding = CLI_NPY, .may_be_raw = true}},
    {.format = {.name = "raw data", .extensions = ".bin .raw ", .encoding = CLI_RAW, .may_be_raw = true}},
    {.format =
         {.name = "a CSV table", .extensions = ".csv ", .encoding = CLI_TABLE, .separator = ',', .is_text = true}},
    {.format =
         {.name = "a TSV table", .extensions = ".tsv ", .encoding = CLI_TABLE, .separator = '\t', .is_text = true}},
    {.format = {.name = "text", .extensions = ".txt ", .encoding = CLI_TABLE, .separator = ' ', .is_text = true}},
    {.format = {.name = "JSON", .extensions = ".json .jsonl ", .is_text = true}},
    {.format = {.name = "marked-up text", .extensions = ".yaml .yml .toml .xml .html .md ", .is_text = true}},
    {.format = {.name = "text or raw data", .extensions = ".dat ", .may_be_raw = true}},
    {.format = {.name = "a Zarr store", .extensions = ".zarr "}},
    {.format = {.name = "an ONNX model", .extensions = ".onnx "}},
    {{.name = "a zip archive (.npz or .pt)",
      .extensions = ".npz .zip .pt .pth .xlsx ",
      .advice = "try: unzip -p FILE.npz NAME.npy | tilereduce ..."},
     {AT(0, "PK\x03\x04")}},
    {{.name = "a tar archive", .extensions = ".tar ", .advice = "try: tar -xOf FILE.tar NAME.npy | tilereduce ..."},
     {AT(257, "ustar")}},
    {{.name = "a 7-Zip archive", .extensions = ".7z "}, {AT(0, "7z\xbc\xaf\x27\x1c")}},
    {{.name = "a gzip file", .extensions = ".gz .tgz ", .advice = "pipe it in through zcat"}, {AT(0, "\x1f\x8b\x08")}},
    {{.name = "a zstd file", .extensions = ".zst ", .advice = "pipe it in through zstdcat"},
     {AT(0, "\x28\xb5\x2f\xfd")}},
    {{.name = "an xz file", .extensions = ".xz ", .advice = "pipe it in through xzcat"}, {AT(0, "\xfd\x37zXZ")}},
    {{.name = "a bzip2 file", .extensions = ".bz2 ", .advice = "pipe it in through bzcat"}, {AT(4, "1AY&SY")}},
    {{.name = "an LZ4 file", .extensions = ".lz4 ", .advice = "pipe it in through lz4cat"},
     {AT(0, "\x04\x22\x4d\x18")}},
    {{.name = "a FITS file",
      .extensions = ".fits .fit .fts ",
      .advice = "convert it with astropy.io.fits and numpy.save"},
     {AT(0, "SIMPLE  =")}},
    {{.name = "an HDF5 or netCDF-4 file",
      .extensions = ".h5 .hdf5 .nc4 ",
      .advice = "convert it with h5py and numpy.save"},
     {AT(0, "\x89HDF")}},
    {{.name = "an HDF4 file", .extensions = ".hdf ", .advice = "convert it with pyhdf and numpy.save"},
     {AT(0, "\x0e\x03\x13\x01")}},
    {{.name = "a netCDF file", .extensions = ".nc ", .advice = "convert it with netCDF4 and numpy.save"},
     {AT(0, "CDF\x01"), AT(0, "CDF\x02"), AT(0, "CDF\x05")}},
    {{.name = "a GRIB file", .extensions = ".grib .grib2 .grb ", .advice = "convert it with cfgrib and numpy.save"},
     {AT(0, "GRIB")}},
    {{.name = "a MATLAB file", .extensions = ".mat ", .advice = "convert it with scipy.io.loadmat and numpy.save"},
     {AT(0, "MATLAB 5.0 MAT")}},
    {{.name = "a MATLAB 7.3 file", .extensions = "", .advice = "convert it with h5py and numpy.save"},
     {AT(0, "MATLAB 7.3 MAT")}},
    {{.name = "a NIfTI file", .extensions = ".nii ", .advice = "convert it with nibabel and numpy.save"},
     {AT(344, "n+1\0"), AT(4, "n+2\0")}},
    {{.name = "a DICOM file", .extensions = ".dcm ", .advice = "convert it with pydicom and numpy.save"},
     {AT(128, "DICM")}},
    {{.name = "an MRC file", .extensions = ".mrc ", .advice = "convert it with mrcfile and numpy.save"},
     {AT(208, "MAP ")}},
    {{.name = "an NRRD file", .extensions = ".nrrd ", .advice = "convert it with pynrrd and numpy.save"},
     {AT(0, "NRRD000")}},
    {{.name = "a Parquet file", .extensions = ".parquet ", .advice = "convert it with pyarrow and numpy.save"},
     {AT(0, "PAR1")}},
    {{.name = "an Arrow file", .extensions = ".arrow .feather ", .advice = "convert it with pyarrow and numpy.save"},
     {AT(0, "ARROW1")}},
    {{.name = "a GGUF file", .extensions = ".gguf "}, {AT(0, "GGUF")}},
    {{.name = "a safetensors file",
      .extensions = ".safetensors ",
      .advice = "convert it with safetensors and numpy.save"},
     {AT(4, "\0\0\0\0{\"")}},
    {{.name = "an SQLite database", .extensions = ".sqlite .db "}, {AT(0, "SQLite format 3")}},
    {{.name = "an Office document", .extensions = ".xls "}, {AT(0, "\xd0\xcf\x11\xe0")}},
    {{.name = "a PDF document", .extensions = ".pdf "}, {AT(0, "%PDF-")}},
    {{.name = "a WAV sound", .extensions = ".wav ", .advice = "convert it with scipy.io.wavfile and numpy.save"},
     {AT(8, "WAVE")}},
    {{.name = "a TIFF image", .extensions = ".tif .tiff ", .advice = "convert it with tifffile and numpy.save"},
     {AT(0, "II*\0"), AT(0, "MM\0*"), AT(0, "II+\0"), AT(0, "MM\0+")}},
    {{.name = "a PNG image", .extensions = ".png ", .advice = "convert it with Pillow and numpy.save"},
     {AT(0, "\x89PNG")}},
    {{.name = "a JPEG image", .extensions = ".jpg .jpeg ", .advice = "convert it with Pillow and numpy.save"},
     {AT(0, "\xff\xd8\xff")}},
    {{.name = "a GIF image", .extensions = ".gif ", .advice = "convert it with Pillow and numpy.save"},
     {AT(0, "GIF87a"), AT(0, "GIF89a")}},
    {{.name = "a Netpbm image", .extensions = ".pgm .ppm ", .advice = "convert it with Pillow and numpy.save"},
     {AT(0, "P5\n"), AT(0, "P6\n")}},
    {{.name = "a Git LFS pointer", .extensions = "", .advice = "run git lfs pull"}, {AT(0, "version https://git-lfs")}},
    {{.name = "a Python pickle", .extensions = ".pkl .pickle .joblib "},
     {AT(0, "\x80\x02\x8a\x0a"), AT(0, "\x80\x04\x95"), AT(0, "\x80\x05\x95")}},
    {{.name = "probably UTF-16 text", .extensions = "", .advice = "convert it with numpy.loadtxt and numpy.save"},
     {AT(0, "\xff\xfe")}},
};
enum { FORMAT_COUNT = sizeof formats / sizeof *formats };

const cli_format *cli_format_of_name(const char *path)
{
    const char *const extension = strrchr(path, '.');
    if (!extension || strchr(extension, '/'))
        return NULL;
    const size_t length = strlen(extension);
    for (int i = 0; i < FORMAT_COUNT; i++)
        for (const char *known = formats[i].format.extensions; *known; known = strchr(known, ' ') + 1)
            if (strcspn(known, " ") == length && strncasecmp(known, extension, length) == 0)
                return &formats[i].format;
    return NULL;
}

const cli_format *cli_format_of_bytes(const cli_source *source)
{
    for (int i = 0; i < FORMAT_COUNT; i++)
        for (const signature *s = formats[i].signatures; s < formats[i].signatures + MAX_SIGNATURES && s->bytes; s++)
            if (source->size >= s->offset + s->length && memcmp(source->bytes + s->offset, s->bytes, s->length) == 0)
                return &formats[i].format;
    return NULL;
}

bool cli_looks_like_text(const cli_source *source)
{
    const size_t size = source->size < CLI_FORMAT_PREFIX_BYTES ? source->size : CLI_FORMAT_PREFIX_BYTES;
    for (size_t i = 0; i < size; i++)
        if (iscntrl((unsigned char)source->bytes[i]) && !isspace((unsigned char)source->bytes[i]))
            return false;
    return size > 0 && (isprint((unsigned char)source->bytes[0]) || memchr(source->bytes, '\n', size));
}
