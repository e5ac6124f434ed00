package input

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	chipRows = 3
	chipGap  = "  "
	// moreWidth is room for the count of the chips that do not fit.
	moreWidth = len("  +00")
)

// drawChips fills rows with chips. A click on the × that ends one removes it.
func (i *Input) drawChips(chips []composer.Chip, width, height int) []line {
	var lines []line
	for n := 0; n < len(chips) && len(lines) < min(height, chipRows); {
		last := len(lines) == min(height, chipRows)-1
		row, crosses := "", map[int]int{}
		for ; n < len(chips); n++ {
			room := width
			if last && n < len(chips)-1 {
				room -= moreWidth
			}
			longer := row + drawChip(chips[n], room)
			if row != "" && termtext.Width(longer) > room {
				break
			}
			row, crosses[termtext.Width(longer)-1] = longer+chipGap, n
		}
		row = row[:len(row)-len(chipGap)]
		if last && n < len(chips) {
			row += theme.Muted.Paint(fmt.Sprintf("  +%d", len(chips)-n))
		}
		lines = append(lines, line{row, func(x int) {
			if chip, ok := crosses[x]; ok {
				i.composer.RemoveChip(chip)
			}
		}})
	}
	return lines
}

func drawChip(chip composer.Chip, width int) string {
	mark, state := "@", ""
	switch chip.State {
	case composer.ChipReady:
		state = theme.Muted.Paint(tokens(chip.Size))
	case composer.ChipLoading:
		state = theme.Muted.Paint("loading…")
	case composer.ChipFailed:
		state = theme.Bad.Paint("unreadable")
	case composer.ChipPointer:
		state = theme.Muted.Paint("pointer only")
	case composer.ChipAttachment:
		mark, state = "+", theme.Muted.Paint(humanize.Bytes(uint64(chip.Size)))
	case composer.ChipMedia:
		state = theme.Muted.Paint(humanize.Bytes(uint64(chip.Size)))
	case composer.ChipReading:
		mark, state = "+", theme.Muted.Paint("reading…")
	}
	if chip.Masked {
		state += theme.Warn.Paint(" masked")
	}
	if chip.Clipped {
		state += theme.Warn.Paint(" clipped")
	}
	state = " " + state + theme.Muted.Paint(" ×")
	const leastLabel = 6
	label := termtext.Truncate(mark+termtext.Line(chip.Label), max(width-termtext.Width(state), leastLabel))
	return theme.Chip.Paint(label) + state
}

func tokens(n int) string {
	if n < 1000 {
		return fmt.Sprintf("%d tok", n)
	}
	return fmt.Sprintf("%.1fk tok", float64(n)/1000)
}
