package attach

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"  // for image.Decode
	_ "golang.org/x/image/tiff" // for image.Decode
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/copane/copane/session"
)

const (
	// Anthropic's limits are the tightest: 2,000 pixels once a request holds
	// over 20 images, and 5 MiB after base64.
	maxEdge       = 2000
	maxImageBytes = 5 << 20 / 4 * 3

	minEdge     = 400 // shrinking further to meet a limit leaves nothing to read
	jpegQuality = 88

	// These keep a decoder within about 400 MB.
	maxPixels      = 100_000_000
	maxHeavyPixels = 25_000_000
	maxReadEdge    = 1_000_000
)

// fromImage decodes even an image that is sent unchanged, as a damaged one would fail every later turn too.
func fromImage(ctx context.Context, data []byte, kind string, limit int64) (session.Attachment, error) {
	picture, err := decodeImage(ctx, data, kind)
	if err != nil {
		return session.Attachment{}, err
	}
	from, turn, budget := picture.Bounds().Size(), orientationOf(data, kind), min(limit, maxImageBytes)
	longest := max(from.X, from.Y)
	fits, hasMeta := longest <= maxEdge && int64(len(data)) <= budget, hasMetadata(data, kind)
	portable := kind == typePNG || kind == typeJPEG || kind == typeWebP // every provider takes these; Gemini no GIF
	if portable && turn == upright && fits && !hasMeta {
		return session.Attachment{MediaType: kind, Data: data}, nil
	}
	_, photo := picture.(*image.YCbCr)
	for edge := min(longest, maxEdge); ctx.Err() == nil; edge = edge * 3 / 4 {
		small := turn.apply(shrink(picture, edge))
		file, err := encodeImage(small, photo || kind == typeJPEG, budget)
		if err != nil || int64(len(file.Data)) <= budget || edge*3/4 < minEdge {
			file.Original = data
			file.Note = imageNote(kind, file.MediaType, turn, from, small.Rect.Size(), hasMeta)
			return file, err
		}
	}
	return session.Attachment{}, ctx.Err()
}

// hasMetadata reports whether a file has EXIF, XMP or IPTC data, which may say where a photo was taken.
func hasMetadata(data []byte, kind string) bool {
	if kind == typePNG && chunkOf(data, kind, "eXIf") != nil || kind == typeWebP && chunkOf(data, kind, "EXIF") != nil {
		return true
	}
	marks := []string{exifPrefix, "http://ns.adobe.com/", "XML:com.adobe.xmp", "Photoshop 3.0\x00", "Raw profile type"}
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(data, []byte(mark)) })
}

func decodeImage(ctx context.Context, data []byte, kind string) (picture image.Image, err error) {
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil {
		if err := checkSize(header, isHeavy(header, data, kind)); err != nil {
			return nil, err
		}
		picture, _, err = image.Decode(contextReader{ctx, bytes.NewReader(data)})
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && kind == typeWebP && chunkOf(data, kind, "ANIM") != nil:
		return nil, fmt.Errorf("it is an animated %s; save one frame as PNG or JPEG", formatName(kind))
	case err != nil:
		return nil, fmt.Errorf("this %s is cut short, damaged or of a rare kind (%w); save it again as PNG or JPEG", formatName(kind), err)
	case picture.Bounds().Empty():
		return nil, ErrEmpty
	}
	return picture, nil
}

func checkSize(header image.Config, heavy bool) error {
	var limit string
	switch pixels := int64(header.Width) * int64(header.Height); {
	case max(header.Width, header.Height) > maxReadEdge:
		limit = fmt.Sprintf("a side may have %d million", maxReadEdge/1_000_000)
	case pixels < 1 || pixels > maxPixels:
		limit = fmt.Sprintf("an image may have from 1 to %d million", maxPixels/1_000_000)
	case heavy && pixels > maxHeavyPixels:
		limit = fmt.Sprintf("a progressive, interlaced, CMYK or 16-bit image may have %d million", maxHeavyPixels/1_000_000)
	default:
		return nil
	}
	return fmt.Errorf("it is %dx%d pixels, and %s; crop or resize it", header.Width, header.Height, limit)
}

// isHeavy reports whether decoding takes up to 16 bytes a pixel, and not the usual 4.
func isHeavy(header image.Config, data []byte, kind string) bool {
	const progressiveFrame, interlaceAt = 0xc2, 28
	switch header.ColorModel {
	case color.RGBA64Model, color.NRGBA64Model, color.Gray16Model, color.CMYKModel:
		return true
	}
	return kind == typeJPEG && segmentOf(data, progressiveFrame, "") != nil || kind == typePNG && len(data) > interlaceAt && data[interlaceAt] != 0
}

// encodeImage prefers PNG for what is not a photo, as JPEG blurs small text.
func encodeImage(picture *image.RGBA, photo bool, budget int64) (session.Attachment, error) {
	var out bytes.Buffer
	if !photo {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, picture); err != nil || int64(out.Len()) <= budget {
			return session.Attachment{MediaType: typePNG, Data: out.Bytes()}, err
		}
		out = bytes.Buffer{}
	}
	err := jpeg.Encode(&out, onWhite(picture), &jpeg.Options{Quality: jpegQuality})
	return session.Attachment{MediaType: typeJPEG, Data: out.Bytes()}, err
}

// onWhite is for JPEG, which would turn what is transparent black.
func onWhite(picture *image.RGBA) *image.RGBA {
	if picture.Opaque() {
		return picture
	}
	flat := image.NewRGBA(picture.Rect)
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, picture, image.Point{}, draw.Over)
	return flat
}

func imageNote(kind, sentKind string, turn orientation, from, to image.Point, hasMeta bool) string {
	var done []string
	if turn != upright {
		done = append(done, "Turned upright.")
	}
	from = turn.size(from)
	if from != to {
		done = append(done, fmt.Sprintf("Scaled from %dx%d to %dx%d.", from.X, from.Y, to.X, to.Y))
	}
	if kind != sentKind {
		done = append(done, fmt.Sprintf("Converted from %s to %s.", formatName(kind), formatName(sentKind)))
	}
	if kind == typeGIF || kind == typeTIFF {
		done = append(done, "If it has several frames, this is the first.")
	}
	if hasMeta {
		done = append(done, "Its metadata was left out.")
	}
	if done == nil {
		done = append(done, "Compressed to fit.")
	}
	return strings.Join(done, " ") + " Saving it writes the original."
}

func formatName(kind string) string { return strings.ToUpper(strings.TrimPrefix(kind, "image/")) }
