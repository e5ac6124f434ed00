package attach

import (
	"bytes"
	"encoding/binary"
	"image"
)

// An orientation is the EXIF value, 1 to 8, that says how to turn stored
// pixels for display. Models see the stored pixels.
type orientation uint16

const (
	upright        orientation = 1
	orientationTag             = 0x0112
	exifPrefix                 = "Exif\x00\x00"
)

func (o orientation) transposes() bool { return o >= 5 }

func (o orientation) size(stored image.Point) image.Point {
	if o.transposes() {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

func (o orientation) apply(stored *image.RGBA) *image.RGBA {
	if o == upright {
		return stored
	}
	shown := o.size(stored.Rect.Size())
	out := image.NewRGBA(image.Rectangle{Max: shown})
	mirrors, flips := o%4 >= 2, o%4 == 3 || o%4 == 0
	for y := range stored.Rect.Dy() {
		for x := range stored.Rect.Dx() {
			at := o.size(image.Pt(x, y))
			if mirrors {
				at.X = shown.X - 1 - at.X
			}
			if flips {
				at.Y = shown.Y - 1 - at.Y
			}
			out.SetRGBA(at.X, at.Y, stored.RGBAAt(x, y))
		}
	}
	return out
}

func orientationOf(data []byte, kind string) orientation {
	switch kind {
	case typeJPEG:
		const app1 = 0xe1
		return readOrientation(segmentOf(data, app1, exifPrefix))
	case typePNG:
		return readOrientation(chunkOf(data, kind, "eXIf"))
	case typeWebP:
		return readOrientation(chunkOf(data, kind, "EXIF"))
	case typeTIFF:
		return readOrientation(data)
	}
	return upright
}

// readOrientation looks in the first directory of a TIFF structure, which EXIF is.
func readOrientation(exif []byte) orientation {
	const entrySize = 12
	exif = bytes.TrimPrefix(exif, []byte(exifPrefix))
	if len(exif) < 8 {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := after(exif, int64(order.Uint32(exif[4:])))
	if len(directory) < 2 {
		return upright
	}
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entrySize; left-- {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && value >= 1 && value <= 8 {
			return orientation(value)
		}
		entries = entries[entrySize:]
	}
	return upright
}

// segmentOf returns a JPEG file from the content of a segment on, or nil.
func segmentOf(data []byte, marker byte, prefix string) []byte {
	const startOfScan = 0xda
	for rest := after(data, 2); len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan; {
		if rest[1] == marker && bytes.HasPrefix(rest[4:], []byte(prefix)) {
			return rest[4:]
		}
		rest = after(rest, 2+int64(binary.BigEndian.Uint16(rest[2:])))
	}
	return nil
}

// chunkOf returns a PNG or WebP file from the content of the named chunk on, or nil.
func chunkOf(data []byte, kind, name string) []byte {
	rest := after(data, 8)
	if kind == typeWebP {
		rest = after(data, 12)
	}
	for len(rest) >= 8 {
		id, length := rest[4:8], int64(binary.BigEndian.Uint32(rest))+4 // with the checksum
		if kind == typeWebP {
			id, length = rest[:4], (int64(binary.LittleEndian.Uint32(rest[4:]))+1)&^1 // with the padding
		}
		if string(id) == name {
			return rest[8:]
		}
		rest = after(rest, 8+length)
	}
	return nil
}

func after(data []byte, offset int64) []byte { return data[min(offset, int64(len(data))):] }
