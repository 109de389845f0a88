"""`cleat run` with pictures. Pillow is the reference decoder."""

import io
import struct
import zlib

import numpy as np
import pytest
from cli_support import as_the_model_sees, ask, echo_model, refused_input, save_model
from PIL import ExifTags, Image, ImageOps
from tflite_support import plain, quantised

HEIGHT, WIDTH = 12, 18
SHAPE = [1, HEIGHT, WIDTH, 3]
PIXELS = np.random.default_rng(2).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
RGB = Image.fromarray(PIXELS[..., :3])
ROUNDING = 1e-3
JPEG_DECODERS_DIFFER = 3  # Of 255: the standard leaves the rounding of the transforms open.


def encoded(image, kind, **settings):
    file = io.BytesIO()
    image.save(file, kind, subsampling=0, **settings)
    return file.getvalue()


def png(width, height, data, bits=8, colour=2, interlaced=False):
    """For the kinds that Pillow does not write. `data` is compressed already."""
    header = struct.pack(">IIBBBBB", width, height, bits, colour, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in [b"IHDR" + header, b"IDAT" + data, b"IEND"]
    )


@pytest.fixture
def see(run, tmp_path):
    def as_seen(content, shape=SHAPE, flags=("--range", "0,255")):
        (tmp_path / "picture.npy").write_bytes(content)  # The name must not matter.
        return as_the_model_sees(run, tmp_path, shape, tmp_path / "picture.npy", *flags)

    return as_seen


def stretched(pixels, height, width):
    for axis, size in enumerate([height, width]):
        count = pixels.shape[axis]
        centres = (np.arange(size) + 0.5) * count / size - 0.5
        weights = np.array([np.interp(centres, range(count), unit) for unit in np.eye(count)])
        pixels = np.moveaxis(np.tensordot(weights, pixels, (0, axis)), 0, axis)
    return pixels


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *[("PNG", mode) for mode in ["RGB", "RGBA", "L", "LA", "P", "1"]],
        *[("BMP", mode) for mode in ["RGB", "RGBA", "L", "P", "1"]],
        *[("JPEG", mode) for mode in ["RGB", "L", "CMYK"]],
    ],
)
def test_every_kind_of_picture_becomes_rgb(see, kind, mode):
    content = encoded(Image.fromarray(PIXELS).convert(mode), kind)
    expected = Image.open(io.BytesIO(content)).convert("RGBA").convert("RGB")
    tolerance = JPEG_DECODERS_DIFFER if kind == "JPEG" else ROUNDING
    np.testing.assert_allclose(see(content)[0], expected, atol=tolerance)


@pytest.mark.parametrize("settings", [{"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_come_in_parts_and_have_data_after_it(see, settings):
    content = encoded(RGB, "JPEG", **settings) + b"\xff\xc4\xff\xff a camera's own data"
    expected = Image.open(io.BytesIO(content))
    np.testing.assert_allclose(see(content)[0], expected, atol=JPEG_DECODERS_DIFFER)


def test_a_bmp_may_start_with_its_top_row(see):
    content = bytearray(encoded(ImageOps.flip(RGB), "BMP"))
    struct.pack_into("<i", content, 22, -HEIGHT)
    np.testing.assert_allclose(see(content)[0], RGB, atol=ROUNDING)


def test_sixteen_bits_keep_their_precision(see):
    levels = np.random.default_rng(3).integers(0, 65536, (HEIGHT, WIDTH), np.uint16)
    seen = see(encoded(Image.fromarray(levels), "PNG"), [1, HEIGHT, WIDTH, 1], ["--range=0,65535"])
    np.testing.assert_allclose(seen[0, ..., 0], levels, atol=0.05)


def test_sixteen_bit_colour_and_interlacing_are_read(see):
    levels = np.random.default_rng(3).integers(0, 65536, (HEIGHT, WIDTH, 4)).astype(">u2")
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    parts = [levels[y::down, x::across] for y, down, x, across in [*passes, (1, 2, 0, 1)]]
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for part in parts for row in part))
    content = png(WIDTH, HEIGHT, data, bits=16, colour=6, interlaced=True)
    np.testing.assert_allclose(
        see(content, flags=["--range=0,65535"])[0], levels[..., :3], atol=0.05
    )


def test_a_png_may_have_an_empty_chunk_of_data(see):
    content = encoded(RGB, "PNG")
    start = content.index(b"IDAT") - 4
    empty = b"\0\0\0\0IDAT" + struct.pack(">I", zlib.crc32(b"IDAT"))
    np.testing.assert_allclose(
        see(content[:start] + empty + content[start:])[0], RGB, atol=ROUNDING
    )


def test_a_picture_that_compresses_very_well_is_not_taken_for_a_cut_one(see):
    for kind, mode in [("PNG", "1"), ("JPEG", "L")]:
        content = encoded(Image.new(mode, (2000, 2000)), kind, optimize=True, progressive=True)
        assert not see(content).any()


def test_one_channel_gets_the_brightness(see):
    seen = see(encoded(RGB, "PNG"), [HEIGHT, WIDTH, 1])
    np.testing.assert_allclose(seen[..., 0], RGB.convert("F"), atol=ROUNDING)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("kind", "byte_order"), [("JPEG", "<"), ("JPEG", ">"), ("PNG", ">")])
def test_exif_turns_a_picture_upright(see, kind, byte_order, orientation):
    exif = Image.Exif()
    exif.endian = byte_order
    exif[ExifTags.Base.Make] = "a camera"
    exif[ExifTags.Base.Orientation] = orientation
    content = encoded(RGB, kind, exif=exif.tobytes())
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    seen = see(content, [1, *expected.shape])
    np.testing.assert_allclose(seen[0], expected, atol=JPEG_DECODERS_DIFFER)


@pytest.mark.parametrize("tiff", [b"MM", b"MM\0*\xff\xff\xff\xff", b"MM\0*\0\0\0\x08\xff\xff\1"])
def test_damaged_exif_is_passed_over(see, tiff):
    plain = see(encoded(RGB, "JPEG"))
    np.testing.assert_array_equal(see(encoded(RGB, "JPEG", exif=b"Exif\0\0" + tiff)), plain)


@pytest.mark.parametrize(("height", "width"), [(5, 7), (31, 40), (29, 4), (1, 1)])
def test_stretching_is_bilinear_between_pixel_centres(see, height, width):
    seen = see(encoded(RGB, "PNG"), [1, height, width, 3])
    np.testing.assert_allclose(seen[0], stretched(np.asarray(RGB), height, width), atol=ROUNDING)


@pytest.mark.parametrize(
    ("size", "covered"), [((11, 9), np.s_[2:8, :]), ((4, 12), np.s_[:, 3:9])], ids=["tall", "wide"]
)
def test_letterbox_centres_the_picture_on_grey(see, size, covered):
    expected = np.full([*size, 3], 127.5)
    expected[covered] = stretched(np.asarray(RGB), *expected[covered].shape[:2])
    seen = see(encoded(RGB, "PNG"), [1, *size, 3], ["--range=0,255", "--letterbox"])
    np.testing.assert_allclose(seen[0], expected, atol=ROUNDING)


def test_the_default_range_is_used_and_shown(run, tmp_path, see):
    seen = see(encoded(RGB, "PNG"), [4, HEIGHT, WIDTH, 3], [])
    np.testing.assert_allclose(seen, [np.asarray(RGB) / 127.5 - 1], atol=1e-6)
    command = ["run", echo_model(tmp_path, SHAPE), "--input", tmp_path / "picture.npy"]
    assert "range -1,1 (default)" in run("cleat", *command).stdout
    entry = ask(run, *command, "--range=0,1")["inputs"][0]
    assert (entry["range"], entry["range_source"]) == ([0, 1], "--range")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP"])
@pytest.mark.parametrize("kept", [10, 300, -40])
def test_a_cut_picture_is_refused(run, tmp_path, kind, kept):
    (tmp_path / "cut").write_bytes(encoded(RGB, kind)[:kept])
    assert f"{kind} file that cannot be decoded" in refused_input(
        run, tmp_path, SHAPE, tmp_path / "cut"
    )


@pytest.mark.parametrize("progressive", [False, True])
def test_a_huffman_table_with_too_many_codes_never_reaches_the_decoder(run, tmp_path, progressive):
    content = bytearray(encoded(RGB, "JPEG", progressive=progressive))
    counts = content.rindex(b"\xff\xc4") + 5
    content[counts : counts + 16] = b"\xff" * 16
    (tmp_path / "bad.jpg").write_bytes(content)
    assert "tables are damaged" in refused_input(run, tmp_path, SHAPE, tmp_path / "bad.jpg")


@pytest.mark.parametrize("height", [20000, -20000])
def test_too_many_pixels_are_refused_from_the_header(run, tmp_path, height):
    content = bytearray(encoded(RGB, "BMP"))
    struct.pack_into("<ii", content, 18, 20000, height)
    (tmp_path / "huge.bmp").write_bytes(content)
    assert "20000 x 20000 pixels" in refused_input(run, tmp_path, SHAPE, tmp_path / "huge.bmp")


@pytest.mark.parametrize("shape", [[1, 10], [1, 8, 8, 5], [1, 8, 3]])
def test_an_input_that_is_no_image_refuses_a_picture(run, tmp_path, shape):
    RGB.save(tmp_path / "picture.png")
    assert str(shape) in refused_input(run, tmp_path, shape, tmp_path / "picture.png")


def test_a_fourth_channel_is_zero(see):
    seen = see(encoded(RGB, "PNG"), [1, HEIGHT, WIDTH, 4]).reshape(HEIGHT, WIDTH, 4)
    np.testing.assert_allclose(seen[..., :3], PIXELS[..., :3], atol=ROUNDING)
    assert not seen[..., 3].any()


@pytest.mark.parametrize(
    ("kind", "offset"),
    [
        (plain(np.uint8), 0),
        (quantised(np.uint8, 1 / 128, 128), 0),
        (quantised(np.int8, 0.3, -7), -128),
    ],
)
def test_an_integer_input_gets_the_pixels_over_its_whole_range(run, tmp_path, model, kind, offset):
    model.emit("RESHAPE", [model.input(SHAPE, **kind), model.ints([-1])], gives=kind)
    RGB.save(tmp_path / "picture.png")
    arguments = ["--input", tmp_path / "picture.png", "--output", tmp_path]
    ask(run, "run", save_model(tmp_path, model), *arguments)
    expected = (PIXELS[..., :3].ravel().astype(int) + offset).astype(kind["dtype"])
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), expected, strict=True)
