package attach

import (
	"image"
	"image/draw"
)

const channels = 4

// shrink scales a picture down until its longer side is edge. Each new pixel
// is the mean of the area that it covers, so thin lines fade but never vanish.
// It works a row at a time, where the kernels of x/image/draw hold 32 bytes
// for each pixel of a half-scaled copy.
func shrink(picture image.Image, edge int) *image.RGBA {
	bounds := picture.Bounds()
	from := bounds.Size()
	longest := int64(max(from.X, from.Y))
	scaled := func(side int) int { return max(1, int((int64(side)*int64(edge)+longest/2)/longest)) }
	out := image.NewRGBA(image.Rect(0, 0, scaled(from.X), scaled(from.Y)))
	to := out.Rect.Size()
	if to == from {
		draw.Draw(out, out.Rect, picture, bounds.Min, draw.Src)
		return out
	}

	// An old pixel is to.X by to.Y units and a new one from.X by from.Y, so every overlap is whole.
	row := image.NewRGBA(image.Rect(0, 0, from.X, 1))
	narrow, sums := make([]int64, to.X*channels), make([]int64, to.X*channels)
	area, room, next := int64(from.X)*int64(from.Y), from.Y, out.Pix
	for y := range from.Y {
		draw.Draw(row, row.Rect, picture, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		shrinkRow(narrow, row.Pix)
		share := min(to.Y, room)
		for i, value := range narrow {
			sums[i] += value * int64(share)
		}
		room -= share
		if room > 0 {
			continue
		}
		rest := to.Y - share
		for i, value := range narrow {
			next[i] = uint8((sums[i] + area/2) / area)
			sums[i] = value * int64(rest)
		}
		room, next = from.Y-rest, next[out.Stride:]
	}
	return out
}

// shrinkRow sums the pixels of row into the fewer of sums, weighted by overlap.
func shrinkRow(sums []int64, row []uint8) {
	from, to := int64(len(row)/channels), int64(len(sums)/channels)
	var r, g, b, a int64
	for room := from; len(row) >= channels; row = row[channels:] {
		pr, pg, pb, pa := int64(row[0]), int64(row[1]), int64(row[2]), int64(row[3])
		share := min(to, room)
		r, g, b, a = r+pr*share, g+pg*share, b+pb*share, a+pa*share
		room -= share
		if room == 0 {
			sums[0], sums[1], sums[2], sums[3] = r, g, b, a
			rest := to - share
			r, g, b, a = pr*rest, pg*rest, pb*rest, pa*rest
			room, sums = from-rest, sums[channels:]
		}
	}
}
