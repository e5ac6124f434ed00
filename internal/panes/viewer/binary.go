package viewer

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // for its dimensions
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
	"strings"
)

// maxImageHeader is how far into an image its dimensions are looked for.
const maxImageHeader = 1 << 20

// describeBinary says what a file that is not text is, judged by its content.
func describeBinary(file io.ReaderAt, start []byte, size int64) string {
	if config, format, err := image.DecodeConfig(io.NewSectionReader(file, 0, maxImageHeader)); err == nil {
		return fmt.Sprintf("%s image, %d×%d pixels, %s", strings.ToUpper(format), config.Width, config.Height, sizeOf(size))
	}
	return binaryKind(start) + ", " + sizeOf(size)
}

func binaryKind(start []byte) string {
	for _, known := range [...]struct{ magic, kind string }{
		{"\x7fELF", "ELF program or library"},
		{"\xcf\xfa\xed\xfe", "Mach-O program or library"},
		{"MZ", "Windows program or library"},
		{"SQLite format 3\x00", "SQLite database"},
		{"%PDF-", "PDF document"},
		{"PK\x03\x04", "ZIP archive"},
		{"\x1f\x8b", "gzip archive"},
		{"\x28\xb5\x2f\xfd", "Zstandard archive"},
		{"\xfd7zXZ\x00", "xz archive"},
	} {
		if bytes.HasPrefix(start, []byte(known.magic)) {
			return known.kind
		}
	}
	if media := http.DetectContentType(start); media != "application/octet-stream" && !strings.HasPrefix(media, "text/") {
		return media
	}
	return "Binary data"
}
