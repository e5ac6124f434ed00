package termtext

import "strings"

// Wrap breaks clean text into rows of at most width cells, at spaces where it
// can. Each row carries its own colours.
func Wrap(s string, width int) []string { return wrap(s, width, true) }

// Break is Wrap for code: it fills every row and drops no space.
func Break(s string, width int) []string { return wrap(s, width, false) }

func wrap(s string, width int, atSpaces bool) []string {
	width = max(width, 1)
	var rows []string
	style := ""
	for line := range strings.SplitSeq(s, "\n") {
		line = ExpandTabs(line)
		for {
			end, next := rowEnd(line, width, atSpaces)
			row := style + line[:end]
			style = styleAfter(style, line[:next])
			if styleAfter("", row) != "" {
				row += Reset
			}
			rows = append(rows, row)
			line = line[next:]
			if line == "" {
				break
			}
		}
	}
	return rows
}

// rowEnd returns where the first row of line ends and the second begins.
func rowEnd(line string, width int, atSpaces bool) (end, next int) {
	column, space, inText := 0, -1, false
	for i := 0; i < len(line); {
		unit, cells := Next(line[i:])
		if unit == " " && inText && atSpaces {
			space = i
		}
		if column > 0 && cells > 0 && column+cells > width {
			if space >= 0 {
				return space, space + 1
			}
			return i, i
		}
		inText = inText || cells > 0 && unit != " "
		column, i = column+cells, i+len(unit)
	}
	return len(line), len(line)
}

// styleAfter returns the sequences still in force after text, given those before it.
func styleAfter(style, text string) string {
	for {
		i := strings.IndexByte(text, '\x1b')
		if i < 0 {
			return style
		}
		n := sgrLength(text[i:])
		if sequence := text[i : i+n]; sequence == Reset || sequence == "\x1b[0m" {
			style = ""
		} else {
			style += sequence
		}
		text = text[i+max(n, 1):]
	}
}
