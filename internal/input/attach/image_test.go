package attach

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// corners is black, but for a red top left quarter and a green top right one.
func corners(width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			c := color.RGBA{A: 255}
			if y < height/2 && x < width/2 {
				c.R = 255
			} else if y < height/2 {
				c.G = 255
			}
			picture.SetRGBA(x, y, c)
		}
	}
	return picture
}

func encoded(kind string, picture image.Image) []byte {
	var out bytes.Buffer
	err := map[string]func() error{
		typePNG:  func() error { return png.Encode(&out, picture) },
		typeJPEG: func() error { return jpeg.Encode(&out, picture, nil) },
		typeGIF:  func() error { return gif.Encode(&out, picture, nil) },
		typeBMP:  func() error { return bmp.Encode(&out, picture) },
		typeTIFF: func() error { return tiff.Encode(&out, picture, nil) },
	}[kind]()
	return must(out.Bytes(), err)
}

func decoded(t *testing.T, data []byte) image.Image {
	t.Helper()
	return must(decodeImage(t.Context(), data, mediaOf(data)))
}

func exif(o byte) []byte {
	return []byte{'M', 'M', 0, '*', 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, o, 0, 0, 0, 0, 0, 0}
}

func turned(o byte) []byte {
	plain := encoded(typeJPEG, corners(64, 32))
	segment := append([]byte(exifPrefix), exif(o)...)
	return slices.Concat(plain[:2], []byte{0xff, 0xe1, 0, byte(len(segment) + 2)}, segment, plain[2:])
}

func pngChunk(name string, content []byte) []byte {
	body := append([]byte(name), content...)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), body...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body))
}

func TestAnImageThatFitsGoesUnchangedAndTypedByContent(t *testing.T) {
	for kind, data := range map[string][]byte{
		typeJPEG: encoded(typeJPEG, corners(maxEdge, 8)),
		typePNG:  encoded(typePNG, corners(8, 8)),
		typeWebP: must(os.ReadFile("testdata/still.webp")),
	} {
		path := write(t, t.TempDir(), "picture.png", data)
		file := must(standard.File(t.Context(), path))
		if file.MediaType != kind || !bytes.Equal(file.Data, data) || file.Original != nil || file.Note != "" || !IsMedia(path) {
			t.Errorf("%s became %s: %q", kind, file.MediaType, file.Note)
		}
	}
	if IsMedia(write(t, t.TempDir(), "text.png", []byte("text"))) {
		t.Error("text was taken for an image by its name")
	}
}

func TestAWideImageIsScaledAndItsOriginalKept(t *testing.T) {
	data := encoded(typePNG, corners(9000, 90))
	file := attached(t, standard, "wide.png", data)
	if got := decoded(t, file.Data).Bounds().Size(); got != image.Pt(2000, 20) {
		t.Errorf("size %v", got)
	}
	if !bytes.Equal(file.Original, data) || !strings.Contains(file.Note, "9000x90 to 2000x20") {
		t.Errorf("note %q, %d original bytes", file.Note, len(file.Original))
	}
}

func TestFormatsThatAProviderRefusesBecomePNG(t *testing.T) {
	for _, kind := range []string{typeGIF, typeBMP, typeTIFF} {
		data := encoded(kind, corners(8, 8))
		file := attached(t, standard, "a", data)
		red, _, _, _ := decoded(t, file.Data).At(0, 0).RGBA()
		if file.MediaType != typePNG || mediaOf(file.Data) != typePNG || red != 0xffff || !bytes.Equal(file.Original, data) {
			t.Errorf("%s became %s: %q", kind, file.MediaType, file.Note)
		}
	}
}

func TestAHeavyImageIsCompressedToTheLimitOnWhite(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 600, 600))
	picture.Pix = noise(len(picture.Pix))
	clear(picture.Pix[:picture.Stride*64])
	r := Reader{Limits: Limits{FileBytes: 120 << 10}}
	file := attached(t, r, "a.png", encoded(typePNG, picture))
	if red, _, _, _ := decoded(t, file.Data).At(4, 4).RGBA(); file.MediaType != typeJPEG || red < 0xf000 {
		t.Errorf("%s, with a corner of %x", file.MediaType, red)
	}
	r.Limits.FileBytes = 100
	_, err := r.Stream(t.Context(), "a.png", bytes.NewReader(file.Original))
	wantError(t, err, "attachments.file_mb")
}

func TestABrokenImageIsRefusedUpFront(t *testing.T) {
	refused := func(data []byte, parts ...string) {
		t.Helper()
		_, err := standard.Stream(t.Context(), "a.png", bytes.NewReader(data))
		wantError(t, err, parts...)
	}
	for _, kind := range []string{typePNG, typeJPEG, typeGIF, typeBMP, typeTIFF} {
		data := encoded(kind, corners(64, 64))
		refused(data[:len(data)*3/4], "a.png", "cut short")
	}
	refused(must(os.ReadFile("testdata/animated.webp")), "animated")
	header := pngChunk("IHDR", []byte{0, 1, 0, 0, 0, 1, 0, 0, 8, 6, 0, 0, 0})
	refused(append([]byte("\x89PNG\r\n\x1a\n"), header...), "65536x65536", "100 million")
	for want, fields := range map[string][]byte{
		"a side may have 1 million": {1, 0, 0, 0, 0, 0, 0, 1, 8, 6, 0, 0, 0},
		"16-bit image may have 25":  {0, 0, 32, 0, 0, 0, 32, 0, 16, 6, 0, 0, 0},
		"interlaced":                {0, 0, 32, 0, 0, 0, 32, 0, 8, 6, 0, 0, 1},
	} {
		refused(append([]byte("\x89PNG\r\n\x1a\n"), pngChunk("IHDR", fields)...), want)
	}
	refused([]byte("\xff\xd8\xff\xc2\x00\x0b\x08\x20\x00\x20\x00\x01\x01\x11\x00\xff\xda\x00\x08"), "8192x8192", "progressive")
}

func TestAPhotoIsTurnedUpright(t *testing.T) {
	// Where the stored top left and top right are shown: top left, top right, bottom left, bottom right.
	for o, want := range map[byte]string{1: "rg..", 2: "gr..", 3: "..gr", 4: "..rg", 5: "r.g.", 6: ".r.g", 7: ".g.r", 8: "g.r."} {
		plain := encoded(typePNG, corners(64, 32))
		const afterHeader = 33
		for _, data := range [][]byte{turned(o), slices.Concat(plain[:afterHeader], pngChunk("eXIf", exif(o)), plain[afterHeader:])} {
			picture := decoded(t, attached(t, standard, "a", data).Data)
			size, got := picture.Bounds().Size(), ""
			for _, at := range []image.Point{{}, {X: size.X - 1}, {Y: size.Y - 1}, {X: size.X - 1, Y: size.Y - 1}} {
				red, green, _, _ := picture.At(at.X, at.Y).RGBA()
				got += string(".rg?"[red>>15+2*(green>>15)])
			}
			if got != want || (size.X < size.Y) != (o >= 5) {
				t.Errorf("orientation %d of %s: %s at %v, want %s", o, mediaOf(data), got, size, want)
			}
		}
	}
}

func TestWhereAPhotoWasTakenIsNotSent(t *testing.T) {
	const place, afterHeader = "Pear Orchard Lane", 33
	photo, drawing := encoded(typeJPEG, corners(64, 32)), encoded(typePNG, corners(64, 32))
	inJPEG := func(segment string) []byte {
		return slices.Concat(photo[:2], []byte{0xff, 0xe1, 0, byte(len(segment) + 2)}, []byte(segment), photo[2:])
	}
	inPNG := func(name, content string) []byte {
		return slices.Concat(drawing[:afterHeader], pngChunk(name, []byte(content)), drawing[afterHeader:])
	}
	for i, data := range [][]byte{
		inJPEG(exifPrefix + string(exif(1)) + place), inJPEG("http://ns.adobe.com/xap/1.0/\x00" + place),
		inPNG("eXIf", string(exif(1))+place), inPNG("iTXt", "XML:com.adobe.xmp\x00\x00\x00\x00\x00"+place),
	} {
		file := attached(t, standard, "a", data)
		if bytes.Contains(file.Data, []byte(place)) || !bytes.Equal(file.Original, data) ||
			decoded(t, file.Data).Bounds().Dx() != 64 {
			t.Errorf("image %d: sent %q", i, file.Data)
		}
	}
}

func TestShrinkAgreesWithTheMeanOfEachArea(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	overlap := func(old, now int, ratio float64) float64 {
		return max(0, min(float64(old+1), float64(now+1)*ratio)-max(float64(old), float64(now)*ratio)) / ratio
	}
	for range 100 {
		width, height := 1+random.IntN(16), 1+random.IntN(16)
		picture := image.NewGray(image.Rect(3, 5, 3+width, 5+height))
		picture.Pix = noise(len(picture.Pix))
		small := shrink(picture, 1+random.IntN(max(width, height)))
		to := small.Rect.Size()
		for n := range to.X * to.Y {
			x, y, want := n%to.X, n/to.X, 0.0
			for i, value := range picture.Pix {
				want += float64(value) * overlap(i%width, x, float64(width)/float64(to.X)) * overlap(i/width, y, float64(height)/float64(to.Y))
			}
			if got := small.RGBAAt(x, y); math.Abs(float64(got.G)-want) > 0.501 || got.A != 255 {
				t.Fatalf("%dx%d to %v at %d,%d: %v, want %.1f", width, height, to, x, y, got, want)
			}
		}
	}
}

func BenchmarkImage(b *testing.B) {
	for name, data := range map[string][]byte{
		"screenshot": encoded(typePNG, corners(3840, 2160)),
		"photo":      encoded(typeJPEG, corners(4032, 3024)),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				attached(b, standard, name, data)
			}
		})
	}
}
