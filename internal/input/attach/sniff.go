package attach

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/session"
)

const (
	typePNG    = "image/png"
	typeJPEG   = "image/jpeg"
	typeGIF    = "image/gif"
	typeWebP   = "image/webp"
	typeBMP    = "image/bmp"
	typeTIFF   = "image/tiff"
	typePDF    = "application/pdf"
	typeText   = "text/plain"
	typeBinary = "application/octet-stream"
)

// IsMedia reports whether a regular file is, by its content, a PDF or an image
// of a type that can be sent.
func IsMedia(abs string) bool {
	file, _, err := textfile.Open(abs)
	if err != nil {
		return false
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, textfile.SniffLength))
	return err == nil && mediaOf(head) != ""
}

// mediaOf returns the type of an image or PDF from its start, else "".
func mediaOf(data []byte) string {
	head := data[:min(len(data), textfile.SniffLength)]
	if bytes.HasPrefix(head, []byte("II*\x00")) || bytes.HasPrefix(head, []byte("MM\x00*")) {
		return typeTIFF
	}
	switch kind := http.DetectContentType(head); kind {
	case typePDF, typePNG, typeJPEG, typeWebP:
		return kind
	case typeGIF: // prose can start with "GIF89a"
		if bytes.IndexByte(head, 0) >= 0 {
			return kind
		}
	case typeBMP: // or with "BM"; these four bytes are reserved
		if len(head) >= 10 && string(head[6:10]) == "\x00\x00\x00\x00" {
			return kind
		}
	}
	return ""
}

func fromBinary(data []byte) session.Attachment {
	file := session.Attachment{
		MediaType: http.DetectContentType(data),
		Data:      data,
		Note:      "The model cannot read this type of file, but can save it by its id.",
	}
	if kind := photoType(data); kind != "" {
		file.MediaType = kind
		file.Note += " Convert it to PNG or JPEG for the model to see it."
	} else if strings.HasPrefix(file.MediaType, "text/") || file.MediaType == typeBMP || file.MediaType == typeGIF {
		file.MediaType = typeBinary
	}
	return file
}

// photoType knows the formats of phones and the web that have no decoder in pure Go.
func photoType(data []byte) string {
	switch string(data[min(len(data), 4):min(len(data), 12)]) {
	case "ftypheic", "ftypheix", "ftypmif1":
		return "image/heic"
	case "ftypavif", "ftypavis":
		return "image/avif"
	}
	return ""
}
